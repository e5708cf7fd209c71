import numpy as np
import pytest

from tests.features.extractors.running import build, extract
from trimodal.features.errors import TrimodalError
from trimodal.features.extractors.transcript import _rows, text_of

TINY = "openai/whisper-tiny"


def test_any_text_survives_as_rows():
    assert text_of(_rows("Ça va 好 😀", 1.0)) == "Ça va 好 😀"
    assert _rows(" ...", 1.0).reason == "no words"


def test_both_jackets_are_heard_and_past_thirty_seconds_too(jackets):
    extractor = build("transcript", model=TINY)
    sounds = [extractor.prepare(clip, None) for clip in jackets]
    hush = np.random.default_rng(0).normal(0, 1e-4, 31 * 16_000).astype(np.float32)
    *short, long = extractor.encode([*sounds, np.concatenate([sounds[0], hush, sounds[1]])])
    assert [text_of(rows).lower().strip(".!") for rows in short] == ["don't forget a jacket"] * 2
    assert text_of(long).lower().count("jacket") == 2


def test_a_language_is_followed_and_an_unknown_one_refused(sound_clip):
    clip, _ = sound_clip(0.5)
    assert (
        build("transcript", model=TINY, language="Javanese")._transcriber.prompt["language"] == "jw"
    )
    with pytest.raises(TrimodalError, match="no language 'elvish'; allowed: af, am"):
        extract(build("transcript", model=TINY, language="elvish"), clip)
