import numpy as np
import opensmile
import pytest

from tests.features.extractors.running import build
from tests.features.media.recordings import write
from trimodal.features.clip import Clip
from trimodal.features.errors import EmptyError


@pytest.mark.parametrize(
    ("name", "level", "width"),
    [
        ("eGeMAPSv02", "frames", 25),
        ("eGeMAPSv02", "functionals", 88),
        ("ComParE_2016", "frames", 65),
        ("ComParE_2016", "functionals", 6373),
        ("GeMAPSv01b", "functionals", 62),
        ("emobase", "functionals", 988),
    ],
)
def test_it_equals_the_packages_own_output(sound_clip, name, level, width):
    clip, _ = sound_clip(0.8)
    theirs = opensmile.FeatureLevel["LowLevelDescriptors" if level == "frames" else "Functionals"]
    expected = opensmile.Smile(opensmile.FeatureSet[name], theirs).process_file(str(clip.media))
    extractor = build("opensmile", set=name, level=level)
    rows = extractor.prepare(clip, None)
    assert rows.values.shape[1] == width
    np.testing.assert_array_equal(rows.values, expected.to_numpy())
    assert list(extractor.columns()) == list(expected.columns)
    times = [expected.index.get_level_values(edge).total_seconds() for edge in ("start", "end")]
    np.testing.assert_allclose(rows.spans.T, times, atol=1e-6)


def test_full_scale_samples_do_not_wrap_round(tmp_path):
    square = np.sign(np.sin(np.arange(8000) / 9))
    loud, safe = (
        build("opensmile").prepare(
            Clip("a", write(tmp_path / "a.wav", sound=s, audio="pcm_f32le")), None
        )
        for s in (1.5 * square, square.clip(-1, 32767 / 32768))
    )
    np.testing.assert_array_equal(loud.values, safe.values)


@pytest.mark.parametrize("level", ["frames", "functionals"])
def test_a_few_milliseconds_are_too_little(sound_clip, level):
    extractor = build("opensmile", level=level)
    for seconds in 0.001, 0.059:
        with pytest.raises(EmptyError, match="too little sound"):
            extractor.prepare(sound_clip(seconds)[0], None)
    assert np.isfinite(extractor.prepare(sound_clip(0.06)[0], None).values).all()
