"""The sentiment of each word, from SentiWordNet."""

import json
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trimodal.features.clip import Clip, Rows
from trimodal.features.errors import TrimodalError
from trimodal.features.extractor import Extractor, Source
from trimodal.features.extractors.words import words_of
from trimodal.features.settings import Settings
from trimodal.features.weights import FromMaker, Weights

_NLTK = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages"
_TAGGER = "averaged_perceptron_tagger_eng"
_TAGGER_FILES = tuple(f"{_TAGGER}.{part}.json" for part in ("weights", "tagdict", "classes"))
_PARTS = {"NN": "n", "VB": "v", "JJ": "a", "RB": "r"}  # Penn Treebank's tags, and WordNet's
_PART_NAMES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}

Entry = tuple[str, str]  # a word and its part of speech


@dataclass(frozen=True, kw_only=True)
class PolaritySettings(Settings):
    """SentiWordNet's positive, negative and objective score for each English word."""


class Polarity(Extractor[PolaritySettings, Rows]):
    """A row per word: the mean of its senses in its part of speech, the nth weighing 1/n.

    A word that SentiWordNet lacks is wholly objective.
    """

    settings_type = PolaritySettings
    chunk = 8192

    @property
    def reads(self) -> Source:
        return "text"

    def weights(self) -> Mapping[str, Weights]:
        corpora = {
            name: FromMaker(f"nltk_data/corpora/{name}.zip", url=f"{_NLTK}/corpora/{name}.zip")
            for name in ("sentiwordnet", "wordnet")
        }
        tagger = FromMaker(
            f"nltk_data/taggers/{_TAGGER}",
            files=_TAGGER_FILES,
            url=f"{_NLTK}/taggers/{_TAGGER}.zip",
            archive=True,
        )
        return {**corpora, "tagger": tagger}

    def columns(self) -> Sequence[str]:
        return ("positive", "negative", "objective")

    def prepare(self, clip: Clip, upstream: Rows | None) -> Rows:
        words, spans = words_of(clip)
        scores = [self._score(word.lower(), tag) for word, tag in self._tagger.tag(words)]
        return Rows(np.array([(p, n, 1 - p - n) for p, n in scores], np.float32), spans)

    def _score(self, word: str, tag: str) -> tuple[float, float]:
        from nltk.corpus.reader.wordnet import WordNetCorpusReader

        if part := _PARTS.get(tag[:2]):
            word = "not" if word == "n't" else word
            rules = WordNetCorpusReader.MORPHOLOGICAL_SUBSTITUTIONS[part]
            regular = [word.removesuffix(old) + new for old, new in rules if word.endswith(old)]
            for lemma in word, *self._irregular.get((word, part), regular):
                if senses := self._senses.get((lemma, part)):
                    weights, *scores = zip(*senses, strict=True)
                    positive, negative = np.average(scores, 1, weights)
                    return positive, negative
        return 0.0, 0.0

    @cached_property
    def _tagger(self) -> Any:
        from nltk.tag import PerceptronTagger

        folder = self.fetch("tagger")
        parts = [json.loads((folder / name).read_bytes()) for name in _TAGGER_FILES]
        return PerceptronTagger.decode_json_obj(parts)

    # NLTK's own readers find these files by a global search path, and take seconds to start.

    @cached_property
    def _senses(self) -> dict[Entry, list[tuple[float, float, float]]]:
        senses = defaultdict(list)
        for line in self._lines("sentiwordnet", "SentiWordNet_3.0.0.txt"):
            if line[:1] in _PART_NAMES:
                part, _, positive, negative, terms, _ = line.split("\t", 5)
                for term in terms.split():
                    lemma, _, rank = term.rpartition("#")
                    senses[lemma, part].append((1 / int(rank), float(positive), float(negative)))
        return senses

    @cached_property
    def _irregular(self) -> dict[Entry, list[str]]:
        return {
            (form, part): lemmas
            for part, name in _PART_NAMES.items()
            for form, *lemmas in map(str.split, self._lines("wordnet", f"{name}.exc"))
        }

    def _lines(self, corpus: str, name: str) -> list[str]:
        path = self.fetch(corpus)
        try:
            with zipfile.ZipFile(path) as archive:
                return archive.read(f"{corpus}/{name}").decode().splitlines()
        except (zipfile.BadZipFile, KeyError) as error:
            raise TrimodalError(f"{path} is not NLTK's {corpus}. Delete or replace it.") from error
