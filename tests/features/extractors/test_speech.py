import numpy as np
import pytest
import torch
from transformers import AutoFeatureExtractor, AutoModel

from tests.features.extractors.running import build, extract, random_model, through_tail
from trimodal.features.errors import EmptyError

WHISPER = "openai/whisper-tiny"
SMALL = {
    "conv_dim": [8] * 7,
    "intermediate_size": 48,
    "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 2,
}


def states(model, inputs):
    with torch.no_grad():
        return torch.stack(model(inputs, output_hidden_states=True).hidden_states, dim=2)[0].numpy()


def test_whisper_equals_a_plain_call_on_the_clips_own_length(sound_clip):
    clips, sounds = zip(*map(sound_clip, (30, 1.5, 0.62)), strict=True)
    extractor = build("speech", model=WHISPER, layers=(0, 2, -1))
    folder = extractor.fetch("model")
    encoder, mels = (
        AutoModel.from_pretrained(folder).encoder,
        AutoFeatureExtractor.from_pretrained(folder),
    )
    for rows, sound in zip(extract(extractor, *clips), sounds, strict=True):
        # transformers insists on as many frames as there are positions, so shorten those.
        encoder.config.max_source_positions = encoder.embed_positions.num_embeddings = len(rows)
        inputs = mels(sound, sampling_rate=16_000, padding=False, return_tensors="pt")
        expected = states(encoder, inputs.input_features)[:, [0, 2, -1]]
        # A few of Whisper's values reach the hundreds, where float32 itself has no fifth decimal.
        np.testing.assert_allclose(rows.values, expected, atol=1e-4 * abs(expected).max())
        assert abs(rows.values - expected).mean() < 1e-5
        assert rows.spans[-1].tolist() == pytest.approx(
            [len(sound) / 16_000 - 0.02, len(sound) / 16_000]
        )


@pytest.mark.long
def test_real_wav2vec2_equals_a_plain_call(sound_clip):
    clips, sounds = zip(*map(sound_clip, (2.013, 0.7)), strict=True)
    extractor = build("speech", model="facebook/wav2vec2-base-960h", layers=(0, 6, -1))
    folder = extractor.fetch("model")
    model, scale = AutoModel.from_pretrained(folder), AutoFeatureExtractor.from_pretrained(folder)
    for rows, sound in zip(extract(extractor, *clips), sounds, strict=True):
        inputs = scale(sound, sampling_rate=16_000, return_tensors="pt").input_values
        np.testing.assert_allclose(rows.values, states(model, inputs)[:, [0, 6, -1]], atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("wav2vec2", {}),
        ("wav2vec2", {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}),
        ("hubert", {}),
        ("wavlm", {}),
        ("data2vec-audio", {}),
    ],
)
def test_wav2vec2s_kin_equal_a_plain_call_whatever_the_batch(sound_clip, tmp_path, kind, config):
    model = random_model(tmp_path / kind, kind, {"do_normalize": True}, **SMALL, **config)
    clips, sounds = zip(*map(sound_clip, (1.013, 0.3, 0.025)), strict=True)
    extractor = build("speech", model=str(tmp_path / kind), layers=(0, 1, -1))
    for rows, sound in zip(extract(extractor, *clips), sounds, strict=True):
        inputs = torch.from_numpy((sound - sound.mean()) / np.sqrt(sound.var() + 1e-7))[None]
        np.testing.assert_allclose(rows.values, states(model, inputs)[:, [0, 1, -1]], atol=1e-4)


def test_averaging_and_pooling(sound_clip):
    clips = [sound_clip(seconds)[0] for seconds in (1.06, 0.5)]
    every, thinned, pooled = (
        extract(build("speech", model=WHISPER, layers=(1,), **settings), *clips)[0]
        for settings in ({}, {"average": 5}, {"pool": "mean"})
    )
    expected = [every.values[first : first + 5].mean(0) for first in range(0, 53, 5)]
    np.testing.assert_allclose(thinned.values, expected, atol=1e-5)
    np.testing.assert_allclose(thinned.spans[-2:], [[0.9, 1.0], [1.0, 1.06]])
    np.testing.assert_allclose(pooled.values[0], every.values.mean(0), atol=1e-5)
    np.testing.assert_allclose(pooled.spans, [[0, 1.06]])


@pytest.fixture(params=["whisper", "wav2vec2"])
def small(request, tmp_path):
    sizes = {"decoder_layers": 1, "decoder_attention_heads": 2, "encoder_ffn_dim": 48}
    random_model(
        tmp_path / "model", request.param, **(SMALL if request.param != "whisper" else sizes)
    )
    return str(tmp_path / "model")


@pytest.mark.parametrize("layer", [0, 1])
def test_a_tail_on_stored_rows_is_the_whole_network(small, sound_clip, layer):
    # The raw input keeps whole frames only, so these lengths leave no samples over.
    clips = [sound_clip(seconds)[0] for seconds in (31.005, 0.505)]
    lower = build("speech", model=small, layers=(layer,))
    whole = extract(build("speech", model=small), *clips)
    assert len(whole[0]) == 1550
    for ours, rows in zip(
        through_tail(lower.tail(None), extract(lower, *clips)), whole, strict=True
    ):
        np.testing.assert_allclose(ours, rows.values, atol=1e-4)


def test_averaged_rows_keep_their_pace_across_windows(small, sound_clip):
    [rows] = extract(build("speech", model=small, average=7), sound_clip(31.005)[0])
    assert len(rows) == -(-1550 // 7)
    assert rows.spans[-1, 1] == pytest.approx(31)


def test_a_few_milliseconds_are_too_little(sound_clip):
    with pytest.raises(EmptyError, match="too little sound"):
        build("speech", model=WHISPER).prepare(sound_clip(0.01)[0], None)
