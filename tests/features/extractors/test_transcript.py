import numpy as np
import pytest
from transformers import pipeline

from tests.features.extractors.running import build, extract
from trimodal.features.errors import TrimodalError
from trimodal.features.extractors.transcript import _rows, text_of

TINY = "openai/whisper-tiny"


def test_any_text_survives_as_rows():
    assert text_of(_rows("Ça va 好 😀", 1.0)) == "Ça va 好 😀"
    assert _rows(" ...", 1.0).reason == "no words"


def noise(seconds, level):
    return np.random.default_rng(0).normal(0, level, seconds * 16_000).astype(np.float32)


def test_real_speech_is_heard_as_by_a_plain_call(jackets):
    extractor = build("transcript", model="openai/whisper-base")
    sounds = [extractor.prepare(clip, None) for clip in jackets]
    texts = [text_of(rows) for rows in extractor.encode(sounds)]
    plain = pipeline("automatic-speech-recognition", str(extractor.fetch("model")), device="cpu")
    assert texts == [plain(sound, num_beams=1)["text"].strip() for sound in sounds]
    # In the second, whisper-tiny, base and small all hear "Don't forget to check it".
    assert texts[0].lower().strip(".!") == "don't forget a jacket"


def test_speech_past_thirty_seconds_is_heard(jackets):
    extractor = build("transcript", model=TINY, language="en")
    sound = extractor.prepare(jackets[0], None)
    [rows] = extractor.encode([np.concatenate([sound, noise(31, 1e-4), sound])])
    assert text_of(rows).lower().count("forget") == 2


def test_noise_has_no_words():
    [rows] = build("transcript", model=TINY).encode([noise(2, 1e-4)])
    assert rows.reason == "no words"


def test_a_language_is_followed_and_an_unknown_one_refused(sound_clip):
    clip, _ = sound_clip(0.5)
    assert build("transcript", model=TINY, language="Javanese")._transcriber.language == "jw"
    with pytest.raises(TrimodalError, match="no language 'elvish'; allowed: af, am"):
        extract(build("transcript", model=TINY, language="elvish"), clip)
