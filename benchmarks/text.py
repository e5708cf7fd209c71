"""RoBERTa-large's last layer on MOSI's sentences, in lower case.

TRIMODAL_MOSI names MMSA's `label.csv` for MOSI. Without it, similar sentences are made up.
"""

import csv
import os
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.case import Case, race
from benchmarks.encoders import CORPORA, WORDS, build, fast, model_for
from trimodal.features.clip import Clip


def run(device: str) -> list[Case]:
    """`exact`: against transformers, a sentence at a time. `fast`: bf16 against our fp32."""
    texts = sentences(192 if device == "cpu" else 256)
    clips = [Clip(str(number), text=text) for number, text in enumerate(texts)]
    with model_for("text") as name:
        extractor = build("text", device, model=name)
        folder = extractor.fetch("model")
        model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
        model.to(device)

        def ours() -> list[np.ndarray]:
            prepared = [extractor.prepare(clip, None) for clip in clips]
            return [rows.values for rows in extractor.encode(prepared)]

        @torch.inference_mode()
        def baseline(texts: list[str] = texts) -> list[np.ndarray]:
            ids = (tokenizer(text, return_tensors="pt").input_ids.to(device) for text in texts)
            return [model(one).last_hidden_state[0].cpu().numpy() for one in ids]

        for mine, theirs in zip(ours(), baseline(texts[:16]), strict=False):
            np.testing.assert_allclose(mine, theirs, atol=1e-4, rtol=1e-4)
        exact = race("exact", ours, baseline, rounds=2)
        prepared = [extractor.prepare(clip, None) for clip in clips]
        return [exact, fast("text", device, prepared, model=name)]


def sentences(count: int) -> list[str]:
    """A fixed random sample."""
    random = np.random.default_rng(0)
    path = Path(os.environ.get("TRIMODAL_MOSI", CORPORA / "mosi/label.csv"))
    if path.is_file():
        with path.open(encoding="utf-8-sig", newline="") as file:
            texts = [row["text"].lower() for row in csv.DictReader(file)]
        return random.choice(texts, count, replace=False).tolist()
    print(f"There is no {path}: using made-up sentences", file=sys.stderr)
    lengths = random.lognormal(2.35, 0.7, count).clip(1, 130).round().astype(int)
    return [" ".join(random.choice(WORDS, n)) for n in lengths]
