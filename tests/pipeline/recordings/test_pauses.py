import numpy as np
import pytest
from numpy.testing import assert_allclose

from trimodal.features.clip import Clip
from trimodal.features.media import RATE
from trimodal.features.media.sound import read_sound
from trimodal.pipeline.demo.puppet import Puppet
from trimodal.pipeline.recordings.pauses import levels, speech

SPANS = [(1.0, 3.0), (4.0, 4.8), (6.0, 9.5), (31.0, 33.0), (50.0, 52.5)]


def talk(spans, seconds, seed=0):
    rng = np.random.default_rng(seed)
    sound = np.zeros(round(seconds * RATE), np.float32)
    for start, end in spans:
        voice = Puppet.random(rng).speak(end - start, False, rng)
        sound[round(start * RATE) :][: len(voice)] = voice
    return sound


def found(sound, pause=0.4, longest=20):
    return list(speech(levels(np.array_split(sound, 97)), pause, longest))


def hiss(level, seconds=60):
    return np.random.default_rng(1).normal(0, level, seconds * RATE)


@pytest.mark.parametrize(
    ("gain", "background"),
    [
        (1, 0),
        (0.02, hiss(1e-5)),
        (1, hiss(0.005)),
        (1, 0.2 * np.sin(2 * np.pi * 50 * np.arange(60 * RATE) / RATE)),
        (1, np.concatenate([hiss(0, 25), hiss(0.004, 35)])),
    ],
    ids=["clean", "faint", "hiss", "hum", "a fan is switched on"],
)
def test_speech_is_found_above_its_background(gain, background):
    assert_allclose(found(gain * talk(SPANS, 60) + background), SPANS, atol=0.2)


def test_noise_silence_and_clicks_are_not_speech():
    clicks = hiss(0.001)
    clicks[:: 2 * RATE] = 1
    assert found(clicks) == found(hiss(0.1)) == found(hiss(0)) == found(np.zeros(100)) == []


def test_a_long_turn_is_cut_at_its_breaths_and_loses_nothing():
    pieces = found(talk([(1, 8), (8.25, 15), (15.25, 22)], 24), longest=10)
    assert_allclose(pieces, [(1, 8.1), (8.1, 15.1), (15.1, 22)], atol=0.2)
    assert [end for _, end in pieces[:-1]] == [start for start, _ in pieces[1:]]


def test_real_sentences_of_every_loudness_are_each_found_once(shared):
    files = sorted((shared / "corpora/ravdess").glob("*/*.opus"))[::23]
    sounds = [read_sound(Clip("", audio=file)) for file in files]
    edges = np.cumsum([0, *map(len, sounds)]) / RATE
    spans = found(np.concatenate(sounds))
    middles = (edges[:-1] + edges[1:]) / 2
    holders = [[span for span in spans if span[0] < middle < span[1]] for middle in middles]
    alone = [len(its) == 1 and holders.count(its) == 1 for its in holders]
    assert np.mean(alone) > 0.9
