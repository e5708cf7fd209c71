import numpy as np
import pytest

from tests.features.media.recordings import sweep, write
from trimodal.features.clip import Clip
from trimodal.features.errors import UnreadableError
from trimodal.features.media.frames import read_frames
from trimodal.features.media.probe import Probe, probe
from trimodal.features.media.sound import read_sound

NOISE = np.random.default_rng(0).integers(0, 255, (40, 48, 64, 3), np.uint8)


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    return Clip("a", path)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "aac", {"movflags": "faststart"}),
        ("a.mp4", "aac", {}),
        ("a.mkv", "aac", {}),
        ("a.flv", "aac", {}),
        ("a.avi", "pcm_s16le", {}),
    ],
)
def test_a_truncated_video_is_not_a_short_one(tmp_path, name, codec, options):
    path = write(tmp_path / name, sound=sweep(4), audio=codec, images=NOISE, options=options)
    assert len(read_sound(Clip("a", path))) >= 64_000
    assert len(list(read_frames(Clip("a", path), 1))) >= 4
    clip = cut(path)
    with pytest.raises(UnreadableError, match=r"truncated|cannot be decoded"):
        read_sound(clip)
    with pytest.raises(UnreadableError, match=r"truncated|cannot be decoded"):
        list(read_frames(clip, 1))


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.mp3", "libmp3lame"), ("a.opus", "libopus"), ("a.flac", "flac")],
)
def test_truncated_sound_is_not_a_short_one(tmp_path, name, codec):
    with pytest.raises(UnreadableError, match=r"truncated|cannot be decoded"):
        read_sound(cut(write(tmp_path / name, sound=sweep(4), audio=codec)))


def test_streams_of_different_lengths_are_not_truncation(tmp_path):
    path = write(tmp_path / "a.mkv", sound=sweep(1), images=NOISE)
    assert len(read_sound(Clip("a", path))) == 16_000


def test_a_wav_file_from_a_pipe_is_whole(tmp_path):
    path = write(tmp_path / "a.wav", sound=sweep(1))
    data, unknown = bytearray(path.read_bytes()), b"\xff" * 4
    at = data.index(b"data") + 4
    data[4:8] = data[at : at + 4] = unknown
    path.write_bytes(data)
    assert len(read_sound(Clip("a", path))) == 16_000


def test_a_seek_may_land_inside_a_packet(tmp_path):
    path = write(tmp_path / "a.mpg", sound=sweep(4, 48_000), rate=48_000, audio="mp2")
    whole = read_sound(Clip("a", path))
    for start in 1.5, 2.5, 3:
        part = read_sound(Clip("a", path, start=start, end=start + 0.5))
        np.testing.assert_allclose(part, whole[int(start * 16_000) :][:8000], atol=0.01)


def test_a_recording_that_states_no_length(tmp_path):
    path = write(tmp_path / "a.webm", sound=sweep(3), audio="libopus", options={"live": "1"})
    assert probe(path).duration is None
    assert len(read_sound(Clip("a", path, start=1, end=2))) == 16_000
    with pytest.raises(UnreadableError, match="outside"):
        read_sound(Clip("a", path, start=1, end=9))


@pytest.mark.parametrize(("start", "end"), [(5, 6), (3, 9), (4.5, None), (2, 1), (-1, 1)])
def test_a_span_outside_its_file(tmp_path, start, end):
    path = write(tmp_path / "a.mkv", sound=sweep(4), images=NOISE)
    clip = Clip("a", path, start=start, end=end)
    with pytest.raises(UnreadableError, match="span"):
        read_sound(clip)
    with pytest.raises(UnreadableError, match="span"):
        next(read_frames(clip, 1))


def test_an_end_that_was_rounded_up_is_forgiven(tmp_path):
    path = write(tmp_path / "a.wav", sound=sweep(2))
    assert len(read_sound(Clip("a", path, start=1, end=2.2))) == 16_000


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile a.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_never_opens_what_it_names(tmp_path, name, text):
    write(tmp_path / "a.ts", sound=sweep(1), audio="aac")
    (tmp_path / name).write_text(text)
    with pytest.raises(UnreadableError, match="playlist"):
        read_sound(Clip("a", tmp_path / name))


def test_what_is_no_recording(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "words.wav").write_text("not sound")
    for name in "empty.mp4", "words.wav", "missing.mp4", ".":
        with pytest.raises(UnreadableError):
            probe(tmp_path / name)


def test_probe(tmp_path):
    path = write(tmp_path / "a.mkv", sound=np.stack([sweep(4)] * 2), images=NOISE)
    assert probe(path) == Probe(pytest.approx(4, abs=0.01), 2, 16_000, 64, 48, 10)
    assert not probe(write(tmp_path / "a.wav", sound=sweep(1))).has_picture


def test_real_flv_with_a_data_stream(shared):
    clip = Clip("a", shared / "corpora/samples/1001_DFA_ANG_XX.flv")
    seconds = probe(clip.media).duration
    assert len(read_sound(clip)) / 16_000 == pytest.approx(seconds, abs=0.1)
    assert len(list(read_frames(clip, 10))) / 10 == pytest.approx(seconds, abs=0.15)
