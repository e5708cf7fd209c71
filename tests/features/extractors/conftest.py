import numpy as np
import pytest

from trimodal.features.clip import Clip


@pytest.fixture
def assets(shared, monkeypatch):
    monkeypatch.setenv("TRIMODAL_ASSETS", str(shared / "assets"))
    return shared / "assets"


@pytest.fixture
def jackets(shared):
    """Two CREMA-D videos."""
    paths = sorted((shared / "corpora/samples").glob("*.flv"))
    return [Clip(path.stem, path, text="Don't forget a jacket") for path in paths]


@pytest.fixture
def sound_clip(tmp_path):
    """Makes a clip of a noisy rising tone, and gives it with its samples."""
    from tests.features.media.recordings import sweep, write

    def make(seconds):
        samples = sweep(seconds)
        samples += np.random.default_rng(len(samples)).normal(0, 0.02, len(samples))
        path = write(tmp_path / f"{seconds}.wav", sound=samples, audio="pcm_f32le")
        return Clip(path.stem, path), samples

    return make


@pytest.fixture
def video_clip(tmp_path):
    """One second of coloured blocks that change, at ten frames a second."""
    from tests.features.media.recordings import write

    blocks = np.random.default_rng(0).integers(0, 255, (10, 6, 8, 3), np.uint8)
    return Clip("video", write(tmp_path / "video.mp4", images=blocks.repeat(16, 1).repeat(16, 2)))
