"""Small stand-ins, with random values, for the files and programs that the papers' presets need."""

import json
import shutil
import zipfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import PreTrainedTokenizerFast

from tests.features.extractors.running import build, random_model
from trimodal.pipeline.demo.make_corpus import words

FAIRSEQ = Path(__file__).parents[1] / "parity" / "tiny"


def write_all(folder):
    """Fill a folder of assets, and give the variables that make the extractors use it."""
    rng = np.random.default_rng(0)
    sentences = [words(number % 2 == 0, rng).lower() for number in range(200)]
    for name in ("roberta-large", "roberta-large-mnli"):
        _roberta(folder / "FacebookAI" / name, sentences)
    vocabulary = sorted({word.strip(".,!?") for line in sentences for word in line.split()})
    vectors = [" ".join([word, *map(str, rng.normal(size=6))]) for word in vocabulary]
    (folder / "glove.840B.300d.txt").write_text("\n".join(vectors))
    _sentiwordnet(folder / "nltk_data", vocabulary, rng)
    _fabnet(folder / "fabnet" / "affectnet_4views.pth")
    shutil.copytree(FAIRSEQ, folder / "fairseq" / "bert_kmeans")
    shutil.copy(FAIRSEQ / "vq-wav2vec_kmeans.pt", folder / "fairseq")
    return {"TRIMODAL_ASSETS": str(folder), "TRIMODAL_OPENFACE": str(_openface(folder, rng))}


def _roberta(folder, sentences):
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(sentences, 300, show_progress=False)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer._tokenizer).save_pretrained(folder)
    random_model(
        folder, "roberta", vocab_size=300, intermediate_size=32, max_position_embeddings=66
    )


def _sentiwordnet(folder, vocabulary, rng):
    (folder / "corpora").mkdir(parents=True)
    lines = [f"n\t1\t{rng.random() / 2}\t{rng.random() / 2}\t{word}#1\t." for word in vocabulary]
    with zipfile.ZipFile(folder / "corpora/sentiwordnet.zip", "w") as archive:
        archive.writestr("sentiwordnet/SentiWordNet_3.0.0.txt", "\n".join(lines))
    with zipfile.ZipFile(folder / "corpora/wordnet.zip", "w") as archive:
        for part in ("noun", "verb", "adj", "adv"):
            archive.writestr(f"wordnet/{part}.exc", "")
    (tagger := folder / "taggers/averaged_perceptron_tagger_eng").mkdir(parents=True)
    for part, value in {"weights": {}, "tagdict": {}, "classes": ["NN"]}.items():
        (tagger / f"{tagger.name}.{part}.json").write_text(json.dumps(value))


def _fabnet(path):
    nn, parts = torch.nn, []
    for number, (width, wider) in enumerate(pairwise((3, 32, 64, 128, *[256] * 5))):
        norm = [nn.BatchNorm2d(wider)] if 0 < number < 7 else []
        parts += [nn.Conv2d(width, wider, 4), *norm, nn.LeakyReLU()]
    path.parent.mkdir()
    torch.save({"state_dict_model": nn.Sequential(*parts).state_dict(prefix="encoder.")}, path)


def _openface(folder, rng):
    """A program that answers every video with the same table."""
    columns = build("openface").columns()
    rows = [(frame / 10, 1, *rng.random(len(columns))) for frame in range(8)]
    lines = [", ".join(map(str, row)) for row in [("timestamp", "success", *columns), *rows]]
    program = folder / "FeatureExtraction"
    program.with_suffix(".csv").write_text("\n".join(lines))
    program.write_text('#!/bin/sh\ncp "$0.csv" "$4/clip.csv"\n')
    program.chmod(0o755)
    return program
