"""Our SpeechBERT against what `reference.py` got from fairseq: `tiny/`, or `make parity`'s own."""

import argparse
import os
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.features.extractors.running import build, through_tail
from tests.features.media.recordings import sweep
from trimodal.features.errors import TrimodalError
from trimodal.features.extractors.networks.fairseq import _METERS
from trimodal.features.extractors.networks.pretrained import load_checkpoint

TINY = Path(__file__).parent / "tiny"
REFERENCE = Path(os.environ.get("PARITY_REFERENCE", TINY))
CHECKPOINTS = Path(os.environ.get("PARITY_CHECKPOINTS") or REFERENCE)
QUANTISER = "vq-wav2vec_kmeans.pt"


def expected(name):
    with np.load(REFERENCE / "expected.npz") as saved:
        return [saved[key] for key in sorted(saved) if key.startswith(name)]


def sounds():
    return [(samples / 32768).astype(np.float32) for samples in expected("sound")]


def speechbert(folder=CHECKPOINTS, quantiser=CHECKPOINTS, **settings):
    return build("speechbert", model=str(folder), quantiser=str(quantiser / QUANTISER), **settings)


def test_codes_and_vectors_are_fairseqs():
    model = str(CHECKPOINTS / QUANTISER)
    codes = build("vq-wav2vec", model=model, output="codes").encode(sounds())
    vectors = build("vq-wav2vec", model=model).encode(sounds())
    assert len(np.unique(codes[-1].values)) > 4
    for ours, theirs in zip(codes, expected("codes"), strict=True):
        np.testing.assert_array_equal(ours.values, theirs)
    for ours, theirs in zip(vectors, expected("vectors"), strict=True):
        np.testing.assert_allclose(ours.values, theirs, atol=1e-5)
    np.testing.assert_allclose(codes[1].spans[:2], [[0, 0.01], [0.01, 0.02]])
    [pooled] = build("vq-wav2vec", model=model, pool="mean").encode(sounds()[1:2])
    np.testing.assert_allclose(pooled.values[0], expected("vectors")[1].mean(0), atol=1e-5)


def test_hidden_states_are_fairseqs():
    states = expected("states")
    every = speechbert(layers=tuple(range(states[0].shape[1]))).encode(sounds())
    pooled = speechbert(pool="mean").encode(sounds())
    for ours, mean, theirs in zip(every, pooled, states, strict=True):
        np.testing.assert_allclose(ours.values, theirs, atol=1e-4)
        np.testing.assert_allclose(mean.values[0], theirs[:, -2].mean(0), atol=1e-4)
    np.testing.assert_allclose(every[0].spans, [[0, 0], [0, 0.01], [0.01, 0.01]])


def test_the_older_layout_of_keys_gives_the_same(tmp_path):
    checkpoint = load_checkpoint(TINY / "bert_kmeans.pt", _METERS)
    state, old = checkpoint["model"], {}
    for key, value in state.items():
        if "q_proj" in key:
            value = torch.cat([state[key.replace("q_proj", f"{part}_proj")] for part in "qkv"])
        if "k_proj" not in key and "v_proj" not in key:
            name = key.replace("q_proj.", "in_proj_").replace(
                "layernorm_embedding", "emb_layer_norm"
            )
            old["de" + name.removeprefix("en")] = value
    heads = checkpoint["args"].encoder_attention_heads
    saved = {"args": argparse.Namespace(encoder_attention_heads=heads), "model": old}
    torch.save(saved, tmp_path / "bert_kmeans.pt", _use_new_zipfile_serialization=False)
    (tmp_path / "dict.txt").write_bytes((TINY / "dict.txt").read_bytes())
    [new], [older] = (speechbert(at, TINY).encode([sweep(1)]) for at in (TINY, tmp_path))
    np.testing.assert_array_equal(older.values, new.values)


def test_a_long_clip_is_split_and_its_tail_finds_the_same_windows():
    clips = [sweep(25), sweep(1)]
    top = speechbert(TINY, TINY, layers=(-1,)).encode(clips)
    assert len(top[0]) == (25 * 16_000 - 465) // 160 + 1 + 4
    assert top[0].spans[-1, 1] == pytest.approx(25, abs=0.03)
    raw = speechbert(TINY, TINY, layers=(0,))
    for ours, whole in zip(through_tail(raw.tail(None), raw.encode(clips)), top, strict=True):
        np.testing.assert_allclose(ours, whole.values, atol=1e-4)


def test_the_wrong_checkpoint_or_dictionary_is_named(tmp_path):
    with pytest.raises(TrimodalError, match="not fairseq's k-means vq-wav2vec"):
        build("vq-wav2vec", model=str(TINY / "bert_kmeans.pt")).encode([sweep(1)])
    (tmp_path / "bert_kmeans.pt").symlink_to(TINY / "bert_kmeans.pt")
    (tmp_path / "dict.txt").write_text("1-1 1\n")
    with pytest.raises(TrimodalError, match="not the dictionary"):
        speechbert(tmp_path, TINY).encode([sweep(1)])
