import numpy as np
import pytest

from tests.features.extractors.running import build, extract


@pytest.mark.parametrize(
    ("name", "settings", "width"),
    [
        ("text", {}, 768),
        ("polarity", {}, 3),
        ("face-motion", {}, 20),
        ("vgg", {"size": 48}, 512),
        ("vgg", {"input": "spectrogram"}, 512),
        ("image", {"size": 56}, 384),
        ("opensmile", {}, 25),
        ("speech", {"model": "openai/whisper-tiny"}, 384),
        ("speech", {"model": "facebook/wav2vec2-base-960h", "layers": (2,)}, 768),
    ],
)
def test_real_videos_go_through(assets, jackets, name, settings, width):
    extractor = build(name, **settings)
    for clip in jackets:
        faces = build("faces").prepare(clip, None) if extractor.upstream else None
        [rows] = extract(extractor, clip, upstream=faces)
        assert rows.values.shape == (len(rows.spans), width)
        assert rows.values.dtype == rows.spans.dtype == np.float32
        assert np.isfinite(rows.values).all()
        assert rows.values.std(0).max() > 0
        assert (rows.spans[:, 0] <= rows.spans[:, 1]).all()
        assert rows.spans.max() == len(clip.text) or 1.7 < rows.spans.max() < 2.5
