import tracemalloc

import numpy as np
import pytest

from tests.features.media.recordings import grey, sweep, write
from trimodal.features.clip import Clip
from trimodal.features.errors import EmptyError, UnreadableError
from trimodal.features.media.sound import read_sound, stream_sound

FORMATS = [
    ("a.wav", "pcm_s16le", 8_000),
    ("a.wav", "pcm_s24le", 96_000),
    ("a.wav", "pcm_f32le", 16_000),
    ("a.flac", "flac", 44_100),
    ("a.mp3", "libmp3lame", 44_100),
    ("a.mp4", "libmp3lame", 44_100),
    ("a.m4a", "aac", 48_000),
    ("a.opus", "libopus", 48_000),
    ("a.webm", "libopus", 48_000),
]


def error(decoded, expected):
    """Relative to the signal, away from the edges where a codec rings."""
    inner = slice(400, len(expected) - 400)
    return np.std(decoded[inner] - expected[inner]) / np.std(expected)


@pytest.mark.parametrize(("name", "codec", "rate"), FORMATS)
def test_any_format_and_rate_gives_the_same_sound(tmp_path, name, codec, rate):
    path = write(tmp_path / name, sound=sweep(4, rate), rate=rate, audio=codec)
    whole = read_sound(Clip("a", path))
    assert whole.dtype == np.float32
    assert abs(len(whole) - 64_000) < 400
    assert error(whole, sweep(4)) < 0.1
    part = read_sound(Clip("a", path, start=2.5, end=3.25))
    assert len(part) == 12_000
    # WebM keeps times in milliseconds, so a seek is right to about one of those.
    shifts = range(-24, 25) if name == "a.webm" else [0]
    assert min(error(part, sweep(0.75, start=2.5 + s / 16_000)) for s in shifts) < 0.1


@pytest.mark.parametrize("count", [2, 6, 8])
def test_channels_are_averaged_or_chosen(tmp_path, count):
    channels = np.stack([sweep(1, start=index) for index in range(count)])
    path = write(tmp_path / "a.wav", sound=channels)
    np.testing.assert_allclose(read_sound(Clip("a", path)), channels.mean(0), atol=1e-4)
    np.testing.assert_allclose(read_sound(Clip("a", path, channel=1)), channels[1], atol=1e-4)
    with pytest.raises(UnreadableError, match=f"no channel {count}"):
        read_sound(Clip("a", path, channel=count))


@pytest.mark.parametrize("name", ["two words.wav", "émotion ü.wav", "-i.wav", "a:b%03d.wav"])
def test_file_names_are_only_names(tmp_path, monkeypatch, name):
    path = write(tmp_path / name, sound=sweep(0.1))
    monkeypatch.chdir(tmp_path)
    assert len(read_sound(Clip("a", path.relative_to(tmp_path)))) == 1600


def test_a_separate_sound_file_is_preferred(tmp_path):
    video = write(tmp_path / "a.mp4", images=[grey(0)] * 5)
    sound = write(tmp_path / "a.wav", sound=sweep(0.5))
    assert len(read_sound(Clip("a", video, audio=sound))) == 8000


def test_sound_that_begins_late_stays_on_the_pictures_clock(tmp_path):
    path = write(tmp_path / "a.mkv", sound=sweep(1), sound_begins=1, images=[grey(0)] * 20)
    expected = np.concatenate([np.zeros(8000), sweep(0.5)])
    np.testing.assert_allclose(read_sound(Clip("a", path, start=0.5, end=1.5)), expected, atol=1e-4)


def test_no_sound_is_a_result(tmp_path):
    mute = write(tmp_path / "a.mp4", images=[grey(0)] * 5)
    silent = write(tmp_path / "a.wav", sound=np.zeros(1600))
    for clip in Clip("a", mute), Clip("a", silent), Clip("a"):
        with pytest.raises(EmptyError, match="no sound"):
            read_sound(clip)


def test_a_few_milliseconds(tmp_path):
    clip = Clip("a", write(tmp_path / "a.wav", sound=sweep(0.005)))
    np.testing.assert_allclose(read_sound(clip), sweep(0.005), atol=1e-4)
    with pytest.raises(EmptyError, match="too little sound"):
        read_sound(clip, least=400)


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    path = write(tmp_path / "a.wav", sound=np.full(800, np.nan), audio="pcm_f32le")
    with pytest.raises(UnreadableError, match="not numbers"):
        read_sound(Clip("a", path))


def test_a_long_recording_streams_in_little_memory_but_is_no_clip(tmp_path):
    seconds = 31 * 60
    path = write(tmp_path / "a.wav", sound=np.full(seconds * 1000, 0.1), rate=1000)
    tracemalloc.start()
    samples = sum(len(block) for block in stream_sound(Clip("a", path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert samples == seconds * 16_000
    assert peak < 2_000_000
    with pytest.raises(UnreadableError, match="limit of 30 minutes"):
        read_sound(Clip("a", path))
    assert len(read_sound(Clip("a", path, start=1850, end=1851))) == 16_000
