"""A small synthetic copy of each public corpus's layout, with real media files.

Each builder fills a folder and returns it. Video and dialogue names are real ones, so that the
standard splits apply; everything in the files is made up.
"""

import csv
import json
import pickle
from itertools import product

import h5py
import numpy as np

from trimodal.pipeline.demo.make_corpus import words
from trimodal.pipeline.demo.puppet import Puppet, write_media

SECONDS = 0.8  # of every clip
MOSI_VIDEOS = {
    "03bSnISJMiM": "train",
    "2WGyTLYerpo": "train",
    "_dI--eQ6qVU": "valid",
    "c7UH_rxdZv4": "test",
}
MOSEI_VIDEOS = {
    "-3g5yACwYnA": "train",
    "-3nNcZdcdvU": "train",
    "--qXJuDtHPw": "valid",
    "-6rXp3zJ3kc": "test",
}
SCORES = (2.4, -1.6, 0.0, 1.0, -2.8, 0.6)  # of the six clips of each video
MOSEI_NUMBERS = (2, 3, 5, 9, 10, 13)
IEMOCAP_DIALOGUES = {
    "Ses01F_impro01": "train",
    "Ses02M_script01_1": "train",
    "Ses03F_impro05a": "valid",
    "Ses05M_impro02": "test",
}
IEMOCAP_CODES = ("ang", "exc", "fru", "hap", "neu", "sad", "xxx", "sur")


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def _take(rng, cheerful=(False,)):
    """Frames and sound of one speaker, `SECONDS` for each of some moods."""
    puppet = Puppet.random(rng)
    frames = np.concatenate([puppet.film(SECONDS, mood, rng) for mood in cheerful])
    return frames, np.concatenate([puppet.speak(SECONDS, mood, rng) for mood in cheerful])


def _span(index):
    return round(index * SECONDS, 3), round((index + 1) * SECONDS, 3)


def write_csd(path, videos, names=(), root="features"):
    """`videos` maps a name to its intervals and features."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        for video, (intervals, features) in videos.items():
            group = file.create_group(f"{root}/data/{video}")
            group.create_dataset("intervals", data=np.array(intervals, np.float64))
            group.create_dataset("features", data=np.array(features), compression="gzip")
        file[f"{root}/metadata/dimension names"] = [json.dumps(list(names))]
    return path


def _frame_features(path, videos, rate, width, rng):
    edges = np.arange(round(len(SCORES) * SECONDS * rate) + 1) / rate
    intervals = np.stack([edges[:-1], edges[1:]], axis=1)
    shift = np.repeat(SCORES, round(SECONDS * rate))[:, None]
    features = {v: (rng.normal(size=(len(shift), width)) + shift).astype("f4") for v in videos}
    if "COVAREP" in path.name:
        for values in features.values():
            values[3, 7] = -np.inf
    write_csd(path, {video: (intervals, values) for video, values in features.items()})


def _id_lists(folder, splits):
    for split in ("train", "valid", "test"):
        ids = [name for name, its in splits.items() if its == split]
        _write(folder / "dai_split" / f"{split}_split.txt", "\n".join(ids) + "\n")


def mosi(folder):
    """12/6/6 clips, and one in train with no duration.

    `CMU_MOSI_COVAREP.csd` (74 wide) and `CMU_MOSI_Visual_Facet_41.csd` (47) lie beside `Raw/`.
    """
    rng, raw, labels = np.random.default_rng(0), folder / "Raw", []
    for video in MOSI_VIDEOS:
        lines = []
        for index, score in enumerate(SCORES):
            frames, sound = _take(rng, [score > 0])
            write_media(raw / f"Video/Segmented/{video}_{index + 1}.mp4", frames, sound)
            write_media(raw / f"Audio/WAV_16000/Segmented/{video}_{index + 1}.wav", None, sound)
            lines.append(f"{index + 1}_DELIM_ {words(score < 0, rng).upper()}")
            labels.append([*_span(index), video, index + 1, score])
        if video == "2WGyTLYerpo":
            lines.append("44_DELIM_AND")
            labels.append([4.8, 4.8, video, 44, 0.2])
        _write(raw / f"Transcript/Segmented/{video}.annotprocessed", "\n".join(lines) + "\n")
    _table(raw / "Labels/OpinionLevelSentiment.csv", labels)
    _frame_features(folder / "CMU_MOSI_COVAREP.csd", MOSI_VIDEOS, 100, 74, rng)
    _frame_features(folder / "CMU_MOSI_Visual_Facet_41.csd", MOSI_VIDEOS, 30, 47, rng)
    return folder


def mosei(folder):
    """12/6/6 clips, the same by `dai_split/`. Clip `i` of a video has emotion `i` of the six.

    `CMU_MOSEI_COVAREP.csd` (74 wide) and `CMU_MOSEI_VisualFacet42.csd` (35) lie beside `Raw/`.
    """
    rng, raw, labels, splits = np.random.default_rng(0), folder / "Raw", {}, {}
    for video, split in MOSEI_VIDEOS.items():
        frames, sound = _take(rng, [score > 0 for score in SCORES])
        write_media(raw / f"Videos/Full/Combined/{video}.mp4", frames, sound)
        spans = [(-0.25, SECONDS), *map(_span, range(1, len(SCORES)))]
        lines = [
            f"{video}___{number}___{start}___{end}___{words(score < 0, rng)}"
            for number, (start, end), score in zip(MOSEI_NUMBERS, spans, SCORES, strict=True)
        ]
        lines.append(f"{video}___14___4.8___5.5___Nobody labelled this ______ one.")
        _write(raw / f"Transcript/Segmented/Combined/{video}.txt", "\n".join(lines) + "\n")
        values = np.column_stack([SCORES, np.eye(6) / 3]).astype("f4")
        labels[video] = (spans[::-1], values[::-1])
        splits |= {f"{video}_{number}": split for number in MOSEI_NUMBERS}
    write_csd(folder / "CMU_MOSEI_Labels.csd", labels, root="All Labels")
    _id_lists(folder, splits)
    _frame_features(folder / "CMU_MOSEI_COVAREP.csd", MOSEI_VIDEOS, 100, 74, rng)
    _frame_features(folder / "CMU_MOSEI_VisualFacet42.csd", MOSEI_VIDEOS, 30, 35, rng)
    return folder


def mmsa(folder):
    """12/6/6 clips, and `unaligned_50.pkl` with `text` (8 wide), `audio` (5) and `vision` (20)."""
    rng = np.random.default_rng(0)
    rows = [["video_id", "clip_id", "text", "label", "annotation", "mode", "label_by"]]
    for (video, split), (index, score) in product(MOSI_VIDEOS.items(), enumerate(SCORES, 1)):
        write_media(folder / f"Raw/{video}/{index}.mp4", *_take(rng, [score > 0]))
        rows.append([video, index, words(score < 0, rng), score, "Neutral", split, 0])
    _table(folder / "label.csv", rows)
    splits = {}
    for split in ("train", "valid", "test"):
        own = [row for row in rows if row[5] == split]
        lengths = [row[1] + 1 for row in own]
        mask = np.arange(10) < np.array(lengths)[:, None]
        splits[split] = {
            "id": [f"{row[0]}$_${row[1]}" for row in own],
            "raw_text": np.array([row[2] for row in own]),
            "text": rng.normal(size=(len(own), 10, 8)).astype("f4"),
            "text_bert": np.stack([mask * 101, mask, mask * 0], axis=1),
            "audio": rng.normal(size=(len(own), 10, 5)) * mask[..., None],
            "vision": rng.normal(size=(len(own), 10, 20)) * mask[..., None],
            "audio_lengths": lengths,
            "vision_lengths": lengths,
            "regression_labels": np.array([row[3] for row in own]),
        }
    (folder / "unaligned_50.pkl").write_bytes(pickle.dumps(splits))
    return folder


def iemocap(folder):
    """Four dialogues of eight utterances. `dai_split/` lists 12/6/6, of QAP's six emotions."""
    rng, splits = np.random.default_rng(0), {}
    for dialogue, split in IEMOCAP_DIALOGUES.items():
        session = folder / f"Session{dialogue[4]}"
        moods = [code in ("hap", "exc") for code in IEMOCAP_CODES]
        (left, sound), (right, _) = _take(rng, moods), _take(rng, moods)
        both = np.concatenate([left, right], axis=2)
        write_media(session / f"dialog/avi/DivX/{dialogue}.avi", both, sound)
        write_media(session / f"dialog/wav/{dialogue}.wav", None, sound)
        labels = ["% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]\n"]
        said = ["M: Mmhmm.", f"{dialogue}_FXX0 [000.1000-000.2000]: [LAUGHTER]"]
        for index, code in enumerate(IEMOCAP_CODES):
            name, (start, end) = f"{dialogue}_{'FM'[index % 2]}{index // 2:03}", _span(index)
            labels += [
                f"[{start:.4f} - {end:.4f}]\t{name}\t{code}\t[{1 + index / 2:.4f}, 2.5000, 3.0000]",
                "C-E2:\tNeutral;\t()\nA-E3:\tval 3; act 2; dom  2;\t(a note)\n",
            ]
            said.append(f"{name} [{start:08.4f}-{end:08.4f}]: {words(code == 'sad', rng)}")
            splits |= {name: split} if index < 6 else {}
        _write(session / f"dialog/EmoEvaluation/{dialogue}.txt", "\n".join(labels))
        (session / f"dialog/EmoEvaluation/._{dialogue}.txt").write_bytes(b"\0\5\26\7\xff")
        _write(session / f"dialog/transcriptions/{dialogue}.txt", "\n".join(said))
    _id_lists(folder, splits)
    return folder


def meld(folder):
    """Two dialogues of two utterances in each split. The last clip of `dev` has no file."""
    rng = np.random.default_rng(0)
    folders = ("train_splits", "dev_splits_complete", "output_repeated_splits_test")
    header = "Sr No.,Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID,Season,Episode"
    for split, clips in zip(("train", "dev", "test"), folders, strict=True):
        rows = [[*header.split(","), "StartTime", "EndTime"]]
        for dialogue, turn in product(range(2), range(2)):
            feeling = [("joy", "positive"), ("anger", "negative")][turn]
            said = [len(rows), "Well, it\x92s late.", "AB"[turn], *feeling, dialogue, turn]
            rows.append([*said, 8, 21, "00:16:16,059", "00:16:21,731"])
            if (split, dialogue, turn) != ("dev", 1, 1):
                write_media(folder / clips / f"dia{dialogue}_utt{turn}.mp4", *_take(rng))
        _table(folder / f"{split}_sent_emo.csv", rows)
    return folder


def ravdess(folder):
    """Four actors, each happy and sad, as sound. Actor 1's takes are there as video too."""
    rng = np.random.default_rng(0)
    for actor, emotion in product(range(1, 5), (3, 4)):
        frames, sound = _take(rng, [emotion == 3])
        take = f"01-{emotion:02}-01-02-01-{actor:02}"
        write_media(folder / f"Actor_{actor:02}/03-{take}.wav", None, sound)
        if actor == 1:
            write_media(folder / f"Video/Actor_01/02-{take}.mp4", frames, None)
        if actor == 1 and emotion == 3:
            write_media(folder / f"Video/Actor_01/01-{take}.mp4", frames, sound)
    return folder


def crema_d(folder):
    """Four actors, each angry and happy, as video and as WAV."""
    rng = np.random.default_rng(0)
    for actor, take in product(range(1001, 1005), ("DFA_ANG_XX", "IEO_HAP_HI")):
        frames, sound = _take(rng, ["HAP" in take])
        write_media(folder / f"VideoFlash/{actor}_{take}.flv", frames, sound)
        write_media(folder / f"AudioWAV/{actor}_{take}.wav", None, sound)
    return folder


BUILDERS = {
    "crema-d": crema_d,
    "iemocap": iemocap,
    "meld": meld,
    "mmsa": mmsa,
    "mosei": mosei,
    "mosi": mosi,
    "ravdess": ravdess,
}
