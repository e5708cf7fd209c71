"""The extractors that look at pictures: image encoders, VGG and FAb-Net."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional as F
from transformers import AutoModel
from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

from tests.features.extractors.running import build, extract, random_model, through_tail
from trimodal.features.clip import Rows
from trimodal.features.errors import TrimodalError

MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


@pytest.fixture
def faces(video_clip):
    return build("faces", detector="frame", rate=3).prepare(video_clip, None)


@pytest.fixture
def run(video_clip, faces):
    return lambda name, **settings: extract(build(name, **settings), video_clip, upstream=faces)[0]


def pixels(picture, mean=MEAN, deviation=DEVIATION):
    return torch.from_numpy((picture / 255 - mean) / deviation).float().permute(2, 0, 1)[None]


def plain_vgg(picture):
    state = load_file(build("vgg").fetch("model") / "model.safetensors")
    maps = pixels(picture)
    for block in (0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28):
        for n in block:
            weight, bias = state[f"features.{n}.weight"], state[f"features.{n}.bias"]
            maps = F.conv2d(maps, weight, bias, padding=1).relu()
        maps = F.max_pool2d(maps, 2)
    return maps.mean((0, 2, 3)).numpy()


def test_dinov2_equals_a_plain_call(run, faces):
    model = AutoModel.from_pretrained(build("image").fetch("model"))
    mean, token = (run("image", size=56, layers=(4, -1), pool=pool) for pool in ("mean", "cls"))
    np.testing.assert_array_equal(mean.spans, faces.spans)
    for at, picture in enumerate(run("image", size=56, layers=(0,)).values):
        with torch.no_grad():
            states = model(pixels(picture), output_hidden_states=True).hidden_states
        expected = torch.cat([states[4], states[-1]]).numpy()
        np.testing.assert_allclose(mean.values[at], expected[:, 1:].mean(1), atol=1e-4)
        np.testing.assert_allclose(token.values[at], expected[:, 0], atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "config", "special"),
    [
        ("vit", {"image_size": 32}, 1),
        ("dinov2_with_registers", {"image_size": 32}, 5),
        ("convnext", {"hidden_sizes": [8, 16, 24, 32], "depths": [1] * 4}, None),
    ],
)
def test_other_encoders_equal_a_plain_call(run, tmp_path, kind, config, special):
    model = random_model(
        tmp_path / kind, kind, {"image_mean": MEAN, "image_std": DEVIATION}, **config
    )
    settings = {"model": str(tmp_path / kind), "size": 32}
    rows = run("image", layers=(2,), **settings)
    for values, picture in zip(
        rows.values, run("image", layers=(0,), **settings).values, strict=True
    ):
        with torch.no_grad():
            state = model(pixels(picture), output_hidden_states=True).hidden_states[2][0]
        expected = state[special:].mean(0) if special else state.mean((1, 2))
        np.testing.assert_allclose(values, expected, atol=1e-4)


def test_vgg_on_faces_equals_the_plain_network(run):
    pictures = run("vgg", size=48, layers=(0,)).values
    assert (pictures.shape, pictures.dtype) == ((3, 48, 48, 3), np.uint8)
    rows = run("vgg", size=48, layers=(4, 5))
    np.testing.assert_allclose(
        rows.values[:, 1], list(map(plain_vgg, pictures)), atol=1e-4, rtol=1e-4
    )


@pytest.mark.filterwarnings("ignore:At least one mel filter")
def test_vgg_on_sound_sees_a_log_mel_spectrogram(sound_clip):
    clip, samples = sound_clip(1)
    [patches] = extract(build("vgg", input="spectrogram", layers=(0,)), clip)
    bank = mel_filter_bank(513, 128, 0, 8000, 16_000, norm="slaney", mel_scale="slaney")
    window = window_function(400, "hann")
    mels = spectrogram(samples, window, 400, 200, 1024, 2.0, mel_filters=bank, log_mel="log10")
    shades = np.concatenate(patches.values[..., 0], axis=1)
    np.testing.assert_allclose(shades[:, :80], ((mels[:, :80] + 8) * 25.5).clip(0, 255), atol=0.51)
    assert not shades[:, 80:].any()
    np.testing.assert_allclose(patches.spans, [[0, 0.4], [0.4, 0.8], [0.8, 1]])
    [rows] = extract(build("vgg", input="spectrogram"), clip)
    np.testing.assert_allclose(rows.values[0], plain_vgg(patches.values[0]), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "lower", "depth", "upper"),
    [
        ("vgg", {"layers": (0,)}, 2, 2),
        ("vgg", {"layers": (4,), "pool": "none"}, None, -1),
        ("image", {"layers": (0,)}, 2, 2),
        ("image", {"layers": (10,), "pool": "none"}, None, -1),
    ],
)
def test_a_tail_on_stored_rows_is_the_whole_network(run, name, lower, depth, upper):
    stored = run(name, size=42, **lower)
    shorter = Rows(stored.values[:1], stored.spans[:1])
    ours = through_tail(build(name, size=42, **lower).tail(depth), [stored, shorter])
    whole = run(name, size=42, layers=(upper,)).values
    np.testing.assert_allclose(np.concatenate(ours), whole[[0, 1, 2, 0]], atol=1e-4, rtol=1e-4)


def test_a_clip_with_too_many_faces_keeps_its_first_and_last(run, faces):
    np.testing.assert_array_equal(run("vgg", layers=(0,), most=2).spans, faces.spans[[0, 2]])


def test_fabnet_on_a_random_checkpoint_of_its_layout(run, tmp_path):
    torch.manual_seed(0)
    widths, state = (3, 32, 64, 128, 256, 256, 256, 256, 256), {"decoder.0.bias": torch.ones(1)}
    convolutions, norms = (0, 2, 5, 8, 11, 14, 17, 20), (3, 6, 9, 12, 15, 18)
    parts = ("running_mean", "running_var", "weight", "bias")
    for n, inner, outer in zip(convolutions, widths, widths[1:], strict=False):
        state[f"encoder.{n}.weight"] = torch.randn(outer, inner, 4, 4) / (8 * inner) ** 0.5
        state[f"encoder.{n}.bias"] = torch.randn(outer)
        if n + 1 in norms:
            state |= {f"encoder.{n + 1}.{part}": torch.rand(outer) + 0.5 for part in parts}
    torch.save({"state_dict_model": state}, tmp_path / "fabnet.pth")
    maps = torch.cat([pixels(one, 0, 1) for one in run("vgg", size=256, layers=(0,)).values])
    for n in convolutions:
        maps = F.conv2d(maps, state[f"encoder.{n}.weight"], state[f"encoder.{n}.bias"], 2, 1)
        if n + 1 in norms:
            maps = F.batch_norm(maps, *(state[f"encoder.{n + 1}.{part}"] for part in parts))
        maps = F.leaky_relu(maps, 0.2) if n < 20 else maps
    rows = run("fabnet", model=str(tmp_path / "fabnet.pth"))
    np.testing.assert_allclose(rows.values, maps.flatten(1), atol=1e-4, rtol=1e-4)
    del state["encoder.3.weight"]
    torch.save({"state_dict_model": state}, tmp_path / "fabnet.pth")
    with pytest.raises(TrimodalError, match=r"has no encoder\.3\.weight"):
        run("fabnet", model=str(tmp_path / "fabnet.pth"))


def test_a_checkpoint_cannot_run_code(run, tmp_path):
    class Touches:
        def __reduce__(self):
            return (tmp_path / "touched").touch, ()

    torch.save({"state_dict_model": Touches()}, tmp_path / "fabnet.pth")
    with pytest.raises(TrimodalError, match="more than tensors"):
        run("fabnet", model=str(tmp_path / "fabnet.pth"))
    assert not (tmp_path / "touched").exists()
