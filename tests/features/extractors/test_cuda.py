"""A card gives the CPU's features. Without the real weights on disk, these are random."""

import numpy as np
import pytest
import torch

from benchmarks import speech, text, vgg
from benchmarks.encoders import centred_cosine, model_for
from tests.features.extractors.running import build, random_model
from trimodal.features.clip import Clip

pytestmark = pytest.mark.cuda


def agree(name, prepared, **settings):
    cpu, card = (build(name, at, **settings).encode(prepared) for at in ("cpu", "cuda"))
    for ours, expected in zip(card, cpu, strict=True):
        scale = max(abs(expected.values).max(), 1)
        np.testing.assert_allclose(ours.values, expected.values, atol=1e-4 * scale)
    half = build(name, "cuda", precision="fp16", **settings).encode(prepared)
    assert centred_cosine(half, cpu) > 0.99


def test_text():
    with model_for("text") as model:
        extractor = build("text", model=model)
        prepared = [extractor.prepare(Clip("a", text=one), None) for one in text.sentences(12)]
        agree("text", prepared, model=model, layers=(2, 6))
        agree("text", prepared, model=model, layers=(6,), pool="mean")


def test_whisper_and_its_tail():
    with model_for("speech") as model:
        agree("speech", speech.clips(4), model=model, layers=(4,), average=5)
        lower = build("speech", model=model, layers=(10,))
        values = torch.from_numpy(lower.encode(speech.clips(1))[0].values).expand(2, -1, -1)
        mask = torch.arange(values.shape[1]) < torch.tensor([[values.shape[1]], [9]])
        tail = lower.tail(None).eval()
        expected = tail(values, mask)
        with torch.autocast("cuda", torch.bfloat16):
            result = tail.cuda()(values.cuda(), mask.cuda())
        result.square().sum().backward()
        assert torch.cosine_similarity(result.cpu()[mask], expected[mask]).min() > 0.99
        assert all(parameter.grad.isfinite().all() for parameter in tail.parameters())


def test_wav2vec2(tmp_path):
    random_model(tmp_path, "wav2vec2", conv_dim=[32] * 7)
    sounds = [np.random.default_rng(n).normal(size=n).astype(np.float32) for n in (9000, 20_000)]
    agree("speech", sounds, model=str(tmp_path))


def test_pictures(tmp_path):
    with model_for("vgg") as model:
        agree("vgg", vgg.clips(1), model=model)
    random_model(tmp_path, "vit")
    agree("image", vgg.clips(1), model=str(tmp_path))


def test_extraction_goes_on_when_the_card_is_short_of_memory():
    with model_for("vgg") as model:
        clips, extractor = vgg.clips(16), build("vgg", "cuda", model=model)
        expected = extractor.encode(clips)
        budget = extractor._network.batches.budget
        torch.cuda.empty_cache()
        room = torch.cuda.memory_reserved() + (400 << 20)
        torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
        try:
            cramped = extractor.encode(clips)
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)
        assert extractor._network.batches.budget < budget
        assert centred_cosine(cramped, expected) > 0.9999
