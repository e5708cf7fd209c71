"""The extractors that give a row per word: polarity and GloVe."""

import json
import zipfile

import numpy as np
import pytest

from tests.features.extractors.running import build
from trimodal.features.clip import Clip
from trimodal.features.errors import EmptyError, TrimodalError
from trimodal.features.extractors.words import words_of


def test_words_and_their_spans():
    text = "I DON\N{RIGHT SINGLE QUOTATION MARK}T LIKE İT, IT'S SO-SO!"
    words, spans = words_of(Clip("a", text=text))
    assert words == ["i", "do", "n't", "like", "it", "it", "'s", "so-so"]
    assert text[int(spans[-1, 0]) : int(spans[-1, 1])] == "SO-SO"
    with pytest.raises(EmptyError, match="no words"):
        words_of(Clip("a", text="..."))


def test_polarity_on_a_miniature_lexicon(tmp_path, monkeypatch):
    (corpora := tmp_path / "nltk_data/corpora").mkdir(parents=True)
    with zipfile.ZipFile(corpora / "sentiwordnet.zip", "w") as archive:
        lines = [
            "# POS",
            "a\t1\t0.75\t0\tgood#1\t.",
            "a\t2\t0\t0.75\tfine#1 good#2\t.",
            "v\t3\t0\t0.5\thate#1\t.",
        ]
        archive.writestr("sentiwordnet/SentiWordNet_3.0.0.txt", "\n".join(lines))
    with zipfile.ZipFile(corpora / "wordnet.zip", "w") as archive:
        for part in "noun", "verb", "adj", "adv":
            archive.writestr(f"wordnet/{part}.exc", "best good\n" if part == "adj" else "")
    (tagger := tmp_path / "nltk_data/taggers/averaged_perceptron_tagger_eng").mkdir(parents=True)
    tags = {"hated": "VBD", "best": "JJS", "hate": "NN"}
    for part, value in {"weights": {}, "tagdict": tags, "classes": ["NN"]}.items():
        (tagger / f"{tagger.name}.{part}.json").write_text(json.dumps(value))
    monkeypatch.setenv("TRIMODAL_ASSETS", str(tmp_path))
    rows = build("polarity").prepare(Clip("a", text="hated best hate"), None)
    np.testing.assert_allclose(rows.values, [[0, 0.5, 0.5], [0.5, 0.25, 0.25], [0, 0, 1]])


def test_polarity_equals_nltks_own_readers(assets, monkeypatch):
    import nltk
    from nltk.corpus import sentiwordnet, wordnet

    monkeypatch.setattr(nltk.data, "path", [str(assets / "nltk_data")])
    words = ["She", "hated", "the", "awful", "jokes", "but", "sang", "beautifully"]
    expected = []
    for word, tag in nltk.pos_tag(words):
        part = {"NN": "n", "VB": "v", "JJ": "a", "RB": "r"}.get(tag[:2])
        senses = list(sentiwordnet.senti_synsets(wordnet.morphy(word, part), part)) if part else []
        scores = [(s.pos_score(), s.neg_score(), s.obj_score()) for s in senses] or [(0, 0, 1)]
        expected.append(np.average(scores, 0, 1 / np.arange(1, len(scores) + 1)))
    rows = build("polarity").prepare(Clip("a", text=" ".join(words)), None)
    np.testing.assert_allclose(rows.values, expected, atol=1e-6)
    assert rows.values[3, 1] > 0.5


VECTORS = "at x@y.z 9 9\nthe 1 -2\nThe .5 3e-1\ncafé 4 5\nat 6 7\n"


def glove(tmp_path, content, text="The THE zebra café at"):
    (tmp_path / "vectors.txt").write_bytes(content)
    return build("glove", vectors=str(tmp_path / "vectors.txt")).prepare(Clip("a", text=text), None)


@pytest.mark.parametrize(
    "content",
    [
        ("a 0 0\n" + VECTORS).encode(),
        ("\N{BYTE ORDER MARK}the 1 -2\n" + VECTORS).replace("\n", " \r\n").encode(),
        ("6 2\n\na 0 0\n" + VECTORS).replace(" ", "\t").rstrip().encode(),
    ],
)
def test_glove(tmp_path, content):
    rows = glove(tmp_path, content)
    np.testing.assert_allclose(rows.values, [[0.5, 0.3], [1, -2], [4, 5], [6, 7]])
    assert rows.spans.tolist() == [[0, 3], [4, 7], [14, 18], [19, 21]]
    with pytest.raises(EmptyError, match="no known words"):
        glove(tmp_path, content, "zebra")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nthe 1\n", "'the': it has 1 numbers"),
        (b"the 1,5 2,5\n", "1,5"),
        (b"PK\x03\x04", "not a text file"),
        ("the 1 2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_of_vectors_is_named(tmp_path, content, message):
    with pytest.raises(TrimodalError, match=message):
        glove(tmp_path, content)
