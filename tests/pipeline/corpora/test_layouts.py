import csv
import shutil
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pipeline.corpora import miniatures
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora import read_corpus
from trimodal.pipeline.corpora.checking import check_corpus
from trimodal.pipeline.corpora.labels import encode_labels, guess_kind
from trimodal.pipeline.corpora.leakage import leaks
from trimodal.pipeline.corpora.readers.folders import standard_split
from trimodal.pipeline.corpora.settings import CorpusSettings, SplitSettings, TaskSettings
from trimodal.pipeline.corpora.splits import make_folds

EMOTIONS = ("happy", "sad", "anger", "surprise", "disgust", "fear")


def read(path, layout, **settings):
    return read_corpus(CorpusSettings(path=str(path), format=layout, **settings))


def by_id(manifest):
    return {entry.clip.id: entry for entry in manifest.entries}


def folds_of(manifest, task=None, **split):
    task, labels = encode_labels(manifest, task or TaskSettings(kind=guess_kind(manifest)))
    return make_folds(manifest, SplitSettings(**split), task, labels)


def sizes(manifest, task=None, **split):
    [fold] = folds_of(manifest, task, **split)
    return len(fold.train), len(fold.valid), len(fold.test)


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("mmsa", (12, 6, 6)),
        ("mosi", (13, 6, 6)),
        ("mosei", (12, 6, 6)),
        ("iemocap", (16, 8, 8)),
        ("meld", (4, 4, 4)),
        ("ravdess", (4, 2, 2)),
        ("crema-d", (4, 2, 2)),
    ],
)
def test_each_layout_has_its_split_and_names_files_that_open(miniature, layout, expected):
    assert sizes(read(miniature(layout), layout)) == expected
    found = check_corpus(CorpusSettings(path=str(miniature(layout)), format=layout), decode=False)
    errors = [(it.clip, it.kind) for it in found.problems if it.severity == "error"]
    assert errors == ([("dev_dia1_utt1", "missing")] if layout == "meld" else [])


@pytest.mark.parametrize("layout", miniatures.BUILDERS)
def test_a_folder_of_something_else_is_refused(tmp_path, layout):
    (tmp_path / "notes.txt").write_text("nothing")
    with pytest.raises(TrimodalError, match=f"the {layout} format"):
        read(tmp_path, layout)


def test_mmsa_keeps_zero_padded_ids_and_needs_no_media(tmp_path):
    table = "video_id,clip_id,text,label,label_T,mode\nvideo_0001,0002.0,NA,-0.8,1,test\n"
    (tmp_path / "label.csv").write_text(table)
    manifest = read(tmp_path, "mmsa")
    [entry] = manifest.entries
    assert (entry.clip.id, entry.clip.text, entry.position) == ("video_0001_0002", "NA", 2)
    assert entry.clip.media == tmp_path / "Raw/video_0001/0002.mp4"
    assert encode_labels(manifest, TaskSettings(kind="sentiment"))[1].tolist() == [[-0.8]]


def test_mosi_clips_know_their_place_in_the_video(miniature):
    entries = by_id(read(miniature("mosi"), "mosi"))
    clip = entries["_dI--eQ6qVU_2"].clip
    assert (clip.start, clip.cut, clip.audio.name) == (None, (0.8, 1.6), "_dI--eQ6qVU_2.wav")
    assert clip.text.startswith("I ")
    instant = entries["2WGyTLYerpo_44"]
    assert (instant.clip.sound, instant.clip.text, instant.labels) == (None, "AND", ("0.2",))
    assert by_id(read(miniature("mosi") / "Raw", "mosi")) == entries


def test_mosei_labels_join_their_sentences_by_time(miniature):
    manifest = read(miniature("mosei"), "mosei")
    _, scores = encode_labels(manifest, TaskSettings(kind="sentiment"))
    _, emotions = encode_labels(manifest, TaskSettings(kind="multilabel", columns=EMOTIONS))
    for entry, score, present in zip(manifest.entries, scores, emotions, strict=True):
        index = miniatures.MOSEI_NUMBERS.index(int(entry.clip.id.rpartition("_")[2]))
        assert score == miniatures.SCORES[index]
        assert present.nonzero()[0].tolist() == [index]
        assert entry.clip.start == pytest.approx(index * miniatures.SECONDS)
    assert sizes(manifest, lists=str(miniature("mosei") / "dai_split")) == (12, 6, 6)


def test_mosei_uses_the_segments_where_the_whole_videos_are_absent(miniature, tmp_path):
    folder = shutil.copytree(miniature("mosei"), tmp_path / "mosei")
    (folder / "Raw/Videos/Full").rename(folder / "Raw/Videos/Segmented")
    clip = by_id(read(folder, "mosei"))["-3g5yACwYnA_3"].clip
    assert (clip.media.name, clip.start, clip.cut) == ("-3g5yACwYnA_3.mp4", None, (0.8, 1.6))


def test_iemocap_follows_the_speaker(miniature):
    entries = by_id(read(miniature("iemocap"), "iemocap"))
    her, him = entries["Ses02M_script01_1_F001"], entries["Ses02M_script01_1_M001"]
    assert (her.clip.side, her.speaker, her.session) == ("right", "Ses02F", "Ses02")
    assert (him.clip.side, him.speaker, him.group) == ("left", "Ses02M", "Ses02M_script01_1")
    assert (him.clip.start, him.clip.end, him.labels[:2]) == (2.4, 3.2, ("happy", "2.5000"))
    assert entries["Ses01F_impro01_F000"].clip.side == "left"
    assert entries["Ses01F_impro01_F003"].labels[0] == ""
    assert all(entry.clip.text.endswith(".") for entry in entries.values())


def test_iemocap_in_four_classes_and_in_six(miniature):
    folder = miniature("iemocap")
    four = read(folder, "iemocap", merge={"excited": "happy"}, keep=("angry", "happy", "sad"))
    assert Counter(e.labels[0] for e in four.entries) == {"angry": 4, "happy": 8, "sad": 4}
    folds = folds_of(four, folds=4, by="session")
    tested = sorted({four.entries[i].session for i in fold.test}.pop() for fold in folds)
    assert tested == ["Ses01", "Ses02", "Ses03", "Ses05"]
    assert leaks(four, folds, {}) == []
    listed = sizes(read(folder, "iemocap"), lists=str(folder / "dai_split"))
    assert listed == (12, 6, 6)


def test_iemocap_with_only_the_sentences_sound(miniature, tmp_path):
    ignored = shutil.ignore_patterns("avi", "wav")
    folder = shutil.copytree(miniature("iemocap"), tmp_path / "release", ignore=ignored)
    (folder / "Session1/sentences/wav").mkdir(parents=True)
    clip = by_id(read(tmp_path, "iemocap"))["Ses01F_impro01_M000"].clip
    assert clip.audio == folder / "Session1/sentences/wav/Ses01F_impro01/Ses01F_impro01_M000.wav"
    assert (clip.media, clip.start) == (None, None)


LABEL_LINE = "[6.2901 - 8.2357]\tSes01F_impro01_F000\tneu\t[2.5000, 2.5000, 2.5000]"


@given(st.integers(1, len(LABEL_LINE)), st.integers(0, 8), st.text(max_size=6))
def test_a_damaged_iemocap_label_is_read_or_named_and_never_passed_over(
    tmp_path_factory, at, cut, noise
):
    folder = tmp_path_factory.getbasetemp() / "fuzzed"
    labels = folder / "Session1/dialog/EmoEvaluation/Ses01F_impro01.txt"
    labels.parent.mkdir(parents=True, exist_ok=True)
    damaged = LABEL_LINE[:at] + noise + LABEL_LINE[at + cut :]
    labels.write_text(f"{LABEL_LINE.replace('F000', 'M999')}\n{damaged}\n", encoding="utf-8")
    with suppress(TrimodalError):
        entries = read(folder, "iemocap").entries
        assert len(entries) == 2
        assert entries[1].clip.start < entries[1].clip.end


def test_meld_ids_differ_between_splits_and_its_punctuation_is_mended(miniature):
    manifest = read(miniature("meld"), "meld")
    entry = by_id(manifest)["dev_dia1_utt0"]
    assert (entry.split, entry.group, entry.speaker) == ("valid", "dev_dia1", "A")
    assert entry.clip.text == "Well, it\N{RIGHT SINGLE QUOTATION MARK}s late."
    assert encode_labels(manifest, TaskSettings(kind="multiclass"))[0].names == ("anger", "joy")
    other = read(miniature("meld"), "meld", columns={"label": "Sentiment"}, drop=("negative",))
    assert {entry.labels for entry in other.entries} == {("joy", "positive")}


def test_a_ravdess_take_counts_once(miniature):
    entries = by_id(read(miniature("ravdess"), "ravdess"))
    assert len(entries) == 8
    assert entries["01-01-03-01-02-01-01"].clip.audio is None
    apart = entries["02-01-04-01-02-01-01"]
    assert (apart.clip.audio.name, apart.labels[0]) == ("03-01-04-01-02-01-01.wav", "sad")
    assert (apart.speaker, apart.clip.text) == ("01", "Dogs are sitting by the door.")


def test_crema_d_pairs_video_with_sound(miniature):
    entry = by_id(read(miniature("crema-d"), "crema-d"))["1002_IEO_HAP_HI"]
    assert (entry.clip.media.suffix, entry.clip.audio.suffix) == (".flv", ".wav")
    assert (entry.labels, entry.speaker) == (("happy", "high"), "1002")


def test_the_real_files_give_the_published_split_sizes(shared):
    corpora = shared / "corpora"
    dai = str(corpora / "mosei/dai_split")
    mosei = read(corpora / "mosei", "mmsa")
    assert sizes(read(corpora / "mosi", "mmsa")) == (1284, 229, 686)
    assert sizes(read(corpora / "mosi", "mosi")) == (1284, 229, 686)
    assert sizes(mosei) == (16326, 1871, 4659)
    assert sizes(mosei, lists=dai) == (14524, 1765, 4188)
    standard = standard_split("mosei")
    assert all(standard[entry.group] == entry.split for entry in mosei.entries)
    emotions = read(corpora / "mosei/emotions.csv", "mmsa", columns={"split": "dai_split"})
    task = TaskSettings(kind="multilabel", columns=EMOTIONS)
    assert sizes(emotions, task) == (14522, 1765, 4188)


def test_every_real_iemocap_id_is_read(shared, tmp_path):
    lists = shared / "corpora/iemocap/dai_split"
    dialogues = {}
    for file in lists.iterdir():
        for [name] in csv.reader(file.read_text().splitlines()):
            line = f"[1.0 - 2.0]\t{name}\t{'sad' if name[-1] < '5' else 'hap'}\t[1, 2, 3]\n"
            dialogues.setdefault(name.rpartition("_")[0], []).append(line)
    for dialogue, lines in dialogues.items():
        file = tmp_path / f"Session{dialogue[4]}/dialog/EmoEvaluation/{dialogue}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(lines))
    assert sizes(read(tmp_path, "iemocap"), lists=str(lists)) == (5162, 737, 1481)


def test_the_real_ravdess_and_crema_d_files(shared):
    ravdess = read(shared / "corpora/ravdess", "ravdess")
    counts = Counter(entry.labels[0] for entry in ravdess.entries)
    assert counts.pop("neutral") == 80
    assert list(counts.values()) == [160] * 7
    assert [len(fold.test) for fold in folds_of(ravdess, folds=5)] == [240] * 5
    samples = read(shared / "corpora/samples", "crema-d").entries
    assert [(entry.labels[0], entry.clip.text) for entry in samples] == [
        ("angry", "Don't forget a jacket."),
        ("happy", "Don't forget a jacket."),
    ]
