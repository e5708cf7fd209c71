from pathlib import Path

import numpy as np

from trimodal.features.media.frames import read_frames
from trimodal.features.media.sound import read_sound
from trimodal.pipeline.corpora import read_corpus
from trimodal.pipeline.corpora.settings import CorpusSettings
from trimodal.pipeline.demo import make_corpus

CORPUS = Path(make_corpus.__file__).with_name("corpus")


def test_the_script_makes_the_committed_corpus(tmp_path):
    make_corpus.make_corpus(tmp_path)
    assert (tmp_path / "manifest.csv").read_bytes() == (CORPUS / "manifest.csv").read_bytes()
    assert sum(file.stat().st_size for file in CORPUS.glob("clips/*")) < 1_000_000


def test_each_modality_shows_one_class():
    for entry in read_corpus(CorpusSettings(path=str(CORPUS))).entries:
        mouth = next(read_frames(entry.clip, 1)).image[80:100]
        shown = {
            "angry": np.abs(read_sound(entry.clip)).max() > 0.35,
            "happy": (mouth.min(axis=2) > 225).sum() > 100,
            "sad": entry.clip.text.startswith("I "),
        }
        assert ([name for name in shown if shown[name]] or ["neutral"]) == [entry.labels[0]]
