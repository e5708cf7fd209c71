import datetime
import json
import re
import subprocess
import sys
import unicodedata
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trimodal.features.clip import Clip
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.corpora import cells, read_corpus, tables
from trimodal.pipeline.corpora.labels import encode_labels
from trimodal.pipeline.corpora.manifest import CorpusAbsentError, Entry
from trimodal.pipeline.corpora.settings import CorpusSettings, TaskSettings

CLEAN = """id,media,start,end,text,label,speaker,split
007,clips/café 1.mp4,0.5,1.25,"Well, ""yes""; no",1.5,01,train
-x9,clips/-b.mp4,61.5,,NA,-0.125,02,valid
"""
SEMICOLONS = """id;media;start;end;text;label;speaker;split
007;clips/café 1.mp4;0,5;1,250;"Well, ""yes""; no";1,5;01;train
-x9;clips/-b.mp4;61,5;;NA;-0,125;02;valid
"""
TABS = """id\tmedia\tstart\tend\ttext\tlabel\tspeaker\tsplit
007\tclips/café 1.mp4\t0.5\t1.25\t"Well, ""yes""; no"\t1.5\t01\ttrain
-x9\tclips/-b.mp4\t61.5\t\tNA\t-0.125\t02\tvalid
"""
HEADER, FIRST, SECOND = CLEAN.splitlines()
ORDINARY = {
    "clean": CLEAN,
    "semicolons with decimal commas": SEMICOLONS,
    "a separator line": f"sep=;\n{SEMICOLONS}",
    "quoted decimal commas": CLEAN.replace("0.5,", '"0,5",').replace("-0.125", '"-0,125"'),
    "tabs": TABS,
    "Excel's Unicode text": TABS.replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "backslashes": CLEAN.replace("clips/", ".\\clips\\"),
    "a title row": f"Our study, text and label\n\n{CLEAN}",
    "a title above semicolons": f"Study of 3, 4, 5 May;;;;;;;\n{SEMICOLONS}",
    "blank rows": f"\n{HEADER}\n,,,,,,,\n{FIRST}\n  \n{SECOND}\n\n,,,,,,,\n",
    "headers in capitals": CLEAN.replace(HEADER, HEADER.upper().replace(",", " , ")),
    "usual names": CLEAN.replace("media", "File_Name").replace("text", "Transcript"),
    "other words for splits": CLEAN.replace("train", "Training").replace("valid", "DEV"),
    "an empty last column": CLEAN.replace("\n", ",\n"),
    "two tables joined": f"{HEADER}\n{FIRST}\n{HEADER}\n{SECOND}\n",
    "times as on a clock": CLEAN.replace("61.5", "0:01:01.5"),
    "a typographic minus": CLEAN.replace("-0.125", "\N{MINUS SIGN}0.125"),
    "accents as macOS stores them": unicodedata.normalize("NFD", CLEAN),
    "a no-break space": CLEAN.replace("Well, ", "Well,\N{NO-BREAK SPACE}"),
    "a line break in a cell": CLEAN.replace("Well, ", "Well,\r\n"),
    "a guarded formula": CLEAN.replace("-x9", "'-x9"),
}


def assert_right(manifest):
    first = manifest.root / "clips/café 1.mp4"
    assert [(entry.clip, entry.speaker, entry.split) for entry in manifest.entries] == [
        (Clip("007", first, start=0.5, end=1.25, text='Well, "yes"; no'), "01", "train"),
        (Clip("-x9", manifest.root / "clips/-b.mp4", start=61.5, text="NA"), "02", "valid"),
    ]
    _, labels = encode_labels(manifest, TaskSettings(kind="regression"))
    assert labels.tolist() == [[1.5], [-0.125]]


@pytest.mark.parametrize("form", ORDINARY)
def test_a_manifest_as_people_save_it(read, form):
    assert_right(read(ORDINARY[form]))


def test_json_lines(read):
    first = {"ID": "007", "media": "clips/café 1.mp4", "start": 0.5, "end": 1.25, "label": 1.5}
    first |= {"text": 'Well, "yes"; no', "speaker": "01", "split": "train"}
    second = {"id": "-x9", "media": "clips/-b.mp4", "start": 61.5, "end": None, "text": "NA"}
    second |= {"label": -0.125, "speaker": "02", "split": "val"}
    assert_right(read(f"{json.dumps(first)}\r\n\r\n{json.dumps(second)}", "clips.jsonl"))


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (
        ["Our study"],
        [],
        HEADER.title().split(","),
        ["007", "clips\\café 1.mp4", 0.5, 1.25, 'Well, "yes"; no', 1.5, "01", "Train"],
        ["-x9", "clips/-b.mp4", datetime.time(0, 1, 1, 500_000), None, "NA", -0.125, "02", "dev"],
    ):
        sheet.append(row)
    book.save(tmp_path / "manifest.xlsx")
    assert_right(read_corpus(CorpusSettings(path=str(tmp_path))))


def test_a_code_page_must_be_named(read):
    with pytest.raises(TrimodalError, match=r"line 2, is not Unicode.*cp1252"):
        read(SEMICOLONS.encode("cp1252"))
    assert_right(read(SEMICOLONS.encode("cp1252"), encoding="cp1252"))


def test_quotes_in_a_tsv_that_quotes_nothing_swallow_no_row(read):
    manifest = read('text\tlabel\n"I said\ta\n"no" twice\tb\nand left"\tc\n', "m.tsv")
    assert [e.clip.text for e in manifest.entries] == ['"I said', '"no" twice', 'and left"']


def test_a_file_whose_name_came_from_macos_is_found(read, tmp_path):
    file = tmp_path / unicodedata.normalize("NFD", "é.wav")
    file.touch()
    assert read("audio,label\né.wav,a\n").entries[0].clip.audio.exists()


def test_an_empty_transcript_stays_in_a_corpus_of_text(read):
    assert [entry.clip.text for entry in read("text,label\n,a\nnull,b\n").entries] == ["", "null"]


def test_na_is_a_speaker_unless_it_is_everyone(read):
    assert [it.speaker for it in read("text,speaker\na,NA\nb,JS\n").entries] == ["NA", "JS"]
    assert [it.speaker for it in read("text,speaker\na,NA\nb,NA\n").entries] == ["", ""]


def test_columns_can_be_mapped(read, tmp_path):
    manifest = read("Clip,Mood,text\na.wav,sad,hi\n", columns={"audio": "clip", "label": "MOOD"})
    assert manifest.entries == (
        Entry(Clip("a.wav", audio=tmp_path / "a.wav", text="hi"), ("sad",)),
    )
    assert manifest.targets == ("mood",)


def test_made_ids_tell_spans_apart_and_hold_no_absolute_path(read):
    manifest = read("media,start,channel\n../a.wav,1.5,left\nb/c.wav,,\nb/c.wav,2,1\n")
    assert [e.clip.id for e in manifest.entries] == ["../a.wav@1.5#0", "b/c.wav", "b/c.wav@2#1"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("id,text\n", "holds no clips"),
        ("name,score\na,1\n", "needs a media, audio or text column"),
        ("text,Text\na,b\n", "two columns named 'text'"),
        ("id,text\n1,a\n1,b\n", "'1' is repeated"),
        ("id,text\n,a\n", "line 2: the id is empty"),
        ("id,text\n#NAME?,a\n", "what a spreadsheet leaves"),
        ("id,media\n1,\n", "has no file or text"),
        ("id,media,text,label\n1,a.wav,hi,2\nAll,,,2\n", "line 3: the row has no file or text"),
        ("id,text,label\n1,hi,2\nTotal,,2\n", "line 3: the row has no file or text"),
        ("id,text,label\n1,hi,2\nExported today\n", "line 3: the row has no file or text"),
        ("text,label\nwell, no,sad\n", "line 2: the row has more cells"),
        ("text,label,\nwell, no,sad\n", "line 2: the row has more cells"),
        ('text,label\n"well,sad\nno,glad\n', "line 2: a cell starts with a quote"),
        ("text,split\na,tset\n", "split 'tset' is not a split"),
        ("media,start\na.wav,soon\n", "start 'soon' is not a number"),
        ("media,start\na.wav,-20\n", "before the file begins"),
        ("media,end\na.wav,inf\n", "end 'inf' is not a number"),
        ('media,end\na.wav,"1,250"\n', "could be 1.250 or 1250"),
        ("media,start,end\na.wav,2,1\n", "end 1 is not after start 2"),
        ("media,channel\na.wav,-1\n", "is not a channel"),
        ("media\nhttps://example.invalid/a.mp4\n", "is an address"),
        ("text\n" + "a" * (cells.LONGEST_TEXT + 1), "the limit is 100,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_manifest_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(TrimodalError, match=re.escape(cause)):
        read(content)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("m.xlsx", "not a whole Excel workbook"), ("m.xls", "Save it as"), ("m.jsonl", "line 1")],
)
def test_a_file_that_is_not_what_its_name_says(read, name, cause):
    with pytest.raises(TrimodalError, match=cause):
        read(CLEAN, name)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(tables, limit, 1)
    with pytest.raises(TrimodalError, match="limit"):
        read(CLEAN)


def test_an_absent_corpus_is_told_from_a_wrong_one(tmp_path):
    for path in (tmp_path, tmp_path / "manifest.csv"):
        with pytest.raises(CorpusAbsentError):
            read_corpus(CorpusSettings(path=str(path)))


def test_labels_are_merged_and_then_dropped(read):
    table = "text,label\na,Excited\nb,happy\nc,XXX\nd,2.0\n"
    manifest = read(table, merge={"excited": "happy", 2: "sad"}, drop=("xxx",))
    assert [entry.labels for entry in manifest.entries] == [("happy",), ("happy",), ("sad",)]
    with pytest.raises(TrimodalError, match=r"corpus\.keep names 'hapy'.*happy"):
        read(table, keep=("hapy",))


def test_a_label_per_recording_goes_to_its_clips(read, tmp_path):
    clips = "id,media,group,label\n1,a.wav,a,\n2,a.wav,a,\n3,b.wav,b,\n"
    recordings = tmp_path / "recordings.csv"
    recordings.write_text("File;Label;Speaker\ncalls\\a.wav;1,5;Ann\nb;3;Bo\nc;4;Cy\n")
    manifest = read(clips, recordings=str(recordings))
    assert [entry.speaker for entry in manifest.entries] == ["Ann", "Ann", "Bo"]
    _, labels = encode_labels(manifest, TaskSettings(kind="regression"))
    assert labels[:, 0].tolist() == [1.5, 1.5, 3]
    recordings.write_text("group,label\na,1\n")
    with pytest.raises(TrimodalError, match="no row for the group 'b'"):
        read(clips, recordings=str(recordings))


PIECES = st.sampled_from([*',;\t"\n\r\\{}[]:\0~', "id", "1e999", "-", "\\ud800", "null", "é"])
JSON_LINE = '{"id": 1, "media": "a.wav", "start": 1, "text": "hi", "label": ["a", "b"]}\n'


@settings(max_examples=300)
@given(
    st.sampled_from(
        [(CLEAN, "m.csv"), (SEMICOLONS, "m.csv"), (TABS, "m.tsv"), (JSON_LINE, "m.jsonl")]
    ),
    st.lists(st.tuples(st.integers(0, 160), st.integers(0, 4), PIECES), max_size=4),
    st.binary(max_size=2),
)
def test_any_damage_gives_a_manifest_or_a_message(tmp_path_factory, sample, edits, tail):
    text, name = sample
    for at, cut, piece in edits:
        text = text[:at] + piece + text[at + cut :]
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(text.encode() + tail)
    with suppress(TrimodalError):
        clips = [entry.clip for entry in read_corpus(CorpusSettings(path=str(path))).entries]
        assert len({clip.id.encode() for clip in clips}) == len(clips)
        for clip in clips:
            assert clip.end is None or 0 <= (clip.start or 0) < clip.end
            assert clip.media is None or clip.media.is_absolute()


def test_reading_loads_nothing_heavy(tmp_path):
    (tmp_path / "manifest.csv").write_text(CLEAN, encoding="utf-8")
    code = (
        "import sys; from trimodal.pipeline.corpora import labels, read_corpus, settings, splits;"
        "read_corpus(settings.CorpusSettings(path=sys.argv[1]));"
        "print(*{'av', 'h5py', 'openpyxl', 'pandas', 'sklearn', 'torch'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path]).split() == []
