from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trimodal.features.clip import Clip
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora.leakage import leaks
from trimodal.pipeline.corpora.manifest import Entry, Manifest
from trimodal.pipeline.corpora.settings import SplitSettings
from trimodal.pipeline.corpora.splits import make_folds
from trimodal.training.task import Task

TASK = Task("multiclass", ("a", "b", "c"))


def entry(name, label=0, media=None, start=None, end=None, text="", **known):
    clip = Clip(str(name), media and Path(media), start=start, end=end, text=text)
    return Entry(clip, (str(label),), **known)


def manifest_and_folds(entries, **settings):
    manifest = Manifest(Path("/"), ("label",), tuple(entries))
    labels = np.array([[float(it.labels[0])] for it in entries])
    return manifest, make_folds(manifest, SplitSettings(**settings), TASK, labels)


def split(entries, key=lambda it: it.clip.id, **settings):
    """For each fold, the set of some attribute in train, valid and test."""
    _, folds = manifest_and_folds(entries, **settings)
    return [[{key(entries[i]) for i in part} for part in f] for f in folds]


def apart(parts):
    return all(parts) and sum(map(len, parts)) == len(set().union(*parts))


@st.composite
def corpora(draw):
    sizes = draw(st.lists(st.integers(1, 12), min_size=5, max_size=12))
    speakers = [f"s{index}" for index, size in enumerate(sizes) for _ in range(size)]
    groups = st.sampled_from(["", *map(str, range(draw(st.integers(0, 20))))])
    varied = [entry(f"v{label}", label, speaker="s1", group="varied") for label in range(3)]
    return varied + [
        entry(index, draw(st.integers(0, 2)), speaker=speaker, group=draw(groups))
        for index, speaker in enumerate(speakers)
    ]


@given(corpora(), st.sampled_from([None, 3, 4, 5]), st.integers(0, 9), st.randoms())
def test_made_splits_keep_speakers_apart_whatever_the_order(entries, folds, seed, random):
    by_id = split(entries, folds=folds, seed=seed)
    assert all(map(apart, split(entries, lambda it: it.speaker, folds=folds, seed=seed)))
    assert all(sum(map(len, parts)) == len(entries) for parts in by_id)
    if folds:
        tested = Counter(name for parts in by_id for name in parts[2])
        assert (len(by_id), len(tested), set(tested.values())) == (folds, len(entries), {1})
    assert split(random.sample(entries, len(entries)), folds=folds, seed=seed) == by_id


@given(corpora(), st.booleans(), st.randoms())
def test_test_labels_decide_nothing(entries, has_split, random):
    if has_split:
        entries = [replace(it, split="test" if it.speaker == "s0" else "train") for it in entries]
    [before] = split(entries)
    changed = [
        replace(it, labels=(str(random.randrange(3)),)) if it.clip.id in before[2] else it
        for it in entries
    ]
    assert split(changed) == [before]


def test_eight_speakers_in_eight_folds_each_test_once_and_validate_once():
    entries = [entry(i, i % 3, speaker=f"s{i % 8}", split="train") for i in range(96)]
    folds = split(entries, lambda it: it.speaker, folds=8)
    assert [list(map(len, parts)) for parts in folds] == [[6, 1, 1]] * 8
    assert apart([parts[1] for parts in folds])
    assert apart([parts[2] for parts in folds])


def test_people_who_talk_together_stay_together_where_they_can():
    pairs = [entry(i, i % 3, speaker=f"s{i % 10}", group=f"g{i % 10 // 2}") for i in range(100)]
    assert all(map(apart, split(pairs, lambda it: it.group, folds=5)))
    assert all(map(apart, split(pairs, lambda it: it.speaker, folds=10)))


def test_a_recording_with_one_label_is_never_cut():
    interviews = [
        entry(f"{i}{who}", i % 2, speaker=who, group=f"g{i}")
        for i in range(10)
        for who in ("host", f"guest{i}")
    ]
    with pytest.raises(TrimodalError, match=r"Set split\.by to group"):
        split(interviews)
    assert all(map(apart, split(interviews, lambda it: it.group, by="group", folds=5)))


@pytest.mark.parametrize("shared_by", ["group", "media", "text"])
def test_without_speakers_a_recording_or_a_repeated_text_stays_whole(shared_by):
    entries = [entry(i, start=i, **{shared_by: f"r{i % 10}"}) for i in range(100)]
    [parts] = split(entries, lambda it: int(it.clip.id) % 10)
    assert list(map(len, parts)) == [7, 1, 2]


def test_lone_clips_are_stratified():
    entries = [entry(i, int(i < 10), text=str(i)) for i in range(100)]
    for _, valid, test in split(entries, folds=5):
        assert (len(test), sum(int(name) < 10 for name in test)) == (20, 2)
        assert any(int(name) < 10 for name in valid)


def test_the_seed_chooses_and_the_corpus_s_place_does_not():
    def at(folder):
        return [entry(i, media=f"{folder}/{i}.wav") for i in range(30)]

    assert split(at("/here")) == split(at("/there")) != split(at("/here"), seed=1)


def test_a_given_split_is_kept_and_a_clip_in_none_is_left_out():
    names = ("train", "valid", "test", None)
    entries = [entry(i, speaker="s", split=its) for i, its in enumerate(names)]
    assert split(entries) == [[{"0"}, {"1"}, {"2"}]]


def test_too_few_speakers_are_never_mixed_unasked():
    entries = [entry(i, speaker=f"s{i % 2}") for i in range(20)]
    with pytest.raises(TrimodalError, match=r"needs 3 labelled speakers.*there are 2.*split\.by"):
        split(entries)
    assert [list(map(len, parts)) for parts in split(entries, by="clip")] == [[14, 2, 4]]
    with pytest.raises(TrimodalError, match="no clip has one"):
        split(entries, by="session")


def test_lists_of_ids(tmp_path, capsys):
    entries = [entry(i, split="test") for i in range(4)]
    (tmp_path / "Train_split.txt").write_text("0\r\n9\r\n\r\n", encoding="utf-16")
    (tmp_path / "dev.txt").write_text(" 1 ")
    (tmp_path / "test.txt").write_text("2\n")
    assert split(entries, lists=str(tmp_path)) == [[{"0"}, {"1"}, {"2"}]]
    assert "1 of 2 ids are not in the corpus: 9" in capsys.readouterr().err
    for listed, cause in (("1", "lists 1 for both valid and test"), ("x", "no id in")):
        (tmp_path / "test.txt").write_text(listed)
        with pytest.raises(TrimodalError, match=cause):
            split(entries, lists=str(tmp_path))


def test_leaks_are_shared_speakers_and_the_same_bytes_but_not_neighbours():
    entries = [
        entry("a", media="/1.wav", start=0, end=10, speaker="Ann", split="train"),
        entry("neighbour", media="/1.wav", start=9, end=20, speaker="Bo", split="valid"),
        entry("copy", media="/2.wav", start=1, end=8, speaker="ANN", split="test"),
    ]
    manifest, folds = manifest_and_folds(entries)
    assert leaks(manifest, folds, {Path("/1.wav"): "x", Path("/2.wav"): "x"}) == [
        "train and test share 1 speaker: Ann",
        "splits share media: copy (test) has the same media as a (train)",
    ]
    assert len(leaks(manifest, folds, {Path("/1.wav"): "x", Path("/2.wav"): "y"})) == 1
