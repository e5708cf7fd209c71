from fractions import Fraction

import numpy as np
import pytest

from tests.features.media.recordings import grey, sweep, write
from trimodal.features.clip import Clip
from trimodal.features.errors import EmptyError, UnreadableError
from trimodal.features.media.frames import frames_at, read_frames

STEP = 6
COUNTING = [grey(STEP * index) for index in range(40)]


def numbers(frames):
    return [round(frame.image.mean() / STEP) for frame in frames]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mkv", "libx264"),
        ("a.ts", "libx264"),
        ("a.webm", "libvpx"),
        ("a.flv", "flv"),
        ("a.avi", "mpeg4"),
    ],
)
def test_frames_of_a_file_and_of_its_spans(tmp_path, name, codec):
    path = write(tmp_path / name, images=COUNTING, video=codec)
    assert numbers(read_frames(Clip("a", path), 2)) == list(range(0, 40, 5))
    part = list(read_frames(Clip("a", path, start=2.35, end=3.0), 5))
    assert numbers(part) == [23, 25, 27, 29]
    assert [frame.time for frame in part] == pytest.approx([0, 0.2, 0.4, 0.6])
    assert numbers(read_frames(Clip("a", path, start=3.7), 10)) == [37, 38, 39]


def test_a_variable_frame_rate_gives_what_is_on_show(tmp_path):
    times = [0, 0.03, 0.06, 0.9, 0.95, 1.6, 2.0, 2.03]
    path = write(tmp_path / "a.mp4", images=COUNTING[:8], times=times)
    assert numbers(frames_at(Clip("a", path), [0, 0.5, 1.0, 1.5, 2.0])) == [0, 2, 4, 4, 6]


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_phones_rotation_is_applied(tmp_path, degrees):
    upright = grey(0)
    upright[:16, :16] = (255, 0, 0)
    stored = np.rot90(upright, -degrees // 90)
    path = write(tmp_path / "a.mp4", images=[stored] * 3, rotation=degrees)
    image = next(read_frames(Clip("a", path), 1)).image
    assert image.shape == upright.shape
    assert image[2:14, 2:14].mean((0, 1)) == pytest.approx([255, 0, 0], abs=8)


def test_4k_is_scaled_down_and_wide_pixels_are_made_square(tmp_path):
    large = write(tmp_path / "a.mp4", images=[grey(120, 3840, 2160)])
    [frame] = read_frames(Clip("a", large), 1, longest_side=640)
    assert frame.image.shape == (360, 640, 3)
    assert numbers([frame]) == [20]
    wide = write(tmp_path / "b.mp4", images=[grey(0)], aspect=Fraction(3, 2))
    assert next(read_frames(Clip("a", wide), 1)).image.shape == (48, 96, 3)


def test_frames_above_the_limit_are_refused(tmp_path):
    path = tmp_path / "a.y4m"
    path.write_bytes(b"YUV4MPEG2 W9000 H9000 F25:1 Ip C420jpeg\nFRAME\n")
    with pytest.raises(UnreadableError, match="9000x9000"):
        next(read_frames(Clip("a", path), 1))


def test_no_picture_is_a_result(tmp_path):
    for clip in Clip("a", write(tmp_path / "a.wav", sound=sweep(1))), Clip("a"):
        with pytest.raises(EmptyError, match="no picture"):
            next(read_frames(clip, 1))
