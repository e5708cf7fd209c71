import json
import math
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.features.extractors.running import build
from trimodal.features.clip import Clip
from trimodal.features.errors import EmptyError, TrimodalError, UnreadableError
from trimodal.features.extractors.openface_table import read_table

HEADER = (
    "frame, face_id, timestamp, success, pose_Tx, pose_Ty, pose_Tz, pose_Rx, pose_Ry, pose_Rz\n"
)
TABLE = HEADER + (
    "1, 0, 0.0, 1, -90, 0.5, 0, 0, 0, 0\n"
    "1, 1, 0.0, 1, 80, 1.5, 0, 0, 0, 0\n"
    "2, 0, 0.5, 0, -nan(ind), 0, 0, 0, 0, 0\n"
    "3, 0, 1.0, 1, -91, 2.5, 0, 0, 0, 0\n"
    "4, 1, 1.5, 1, 81, 3.5, 0, 0, 0, 0\n"
    "4, 0, 1.5, 1, -92, 4.5, 0, 0, 0, 0\n"
)
CLIP = Clip("utterance", Path("talk.mp4"))


def read(folder, text, clip=CLIP, name="talk.csv"):
    (folder / name).write_bytes(text.encode())
    return build("openface", csv=str(folder), groups=("pose",)).prepare(clip, None)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\N{BYTE ORDER MARK}" + TABLE.replace(", ", ",").replace("\n", "\r\n\r\n"),
        "Session 1\n\n" + TABLE.upper().replace(", ", ";").replace(".", ",") + ";;;\n",
    ],
)
def test_one_person_is_kept_without_the_frames_that_lost_them(tmp_path, text):
    rows = read(tmp_path, text)
    assert rows.values[:, 1].tolist() == [0.5, 2.5, 4.5]
    assert rows.spans.tolist() == [[0, 0.5], [1, 1.5], [1.5, 2]]


def test_side_and_span(tmp_path):
    assert read(tmp_path, TABLE, replace(CLIP, side="right")).values[:, 1].tolist() == [1.5, 3.5]
    part = replace(CLIP, start=0.75, end=1.25)
    assert read(tmp_path, TABLE, part).spans.tolist() == [[0.25, 0.5]]
    with pytest.raises(EmptyError, match="no face"):
        read(tmp_path, TABLE, replace(CLIP, start=0.25, end=0.75))
    with pytest.raises(UnreadableError, match="outside"):
        read(tmp_path, TABLE, replace(CLIP, start=1, end=9))
    assert len(read(tmp_path, TABLE, part, name="utterance.csv")) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE[:-12], "line 7 has 7 cells"),
        (TABLE.replace("2.5", "nan"), "line 5, pose_Ty"),
        (TABLE.replace("pose_Rz", "other"), "no column pose_Rz"),
        ("", "no header"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    with pytest.raises(UnreadableError, match=message):
        read(tmp_path, text)


def test_a_missing_file_is_unreadable(tmp_path):
    with pytest.raises(UnreadableError, match=r"talk\.csv cannot be read"):
        build("openface", csv=str(tmp_path)).prepare(CLIP, None)


JUNK = st.sampled_from(
    ['"', ",", ";", "\n", "\r", "\0", "-", "1e999", "inf", "9" * 29, "timestamp,"]
)


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, len(TABLE)), st.integers(0, 30), JUNK | st.text(max_size=4)))
)
@example([(len(HEADER), len(TABLE), "")])
def test_any_damage_gives_finite_rows_or_a_named_failure(tmp_path_factory, edits):
    text = TABLE
    for at, length, junk in edits:
        text = text[:at] + junk + text[at + length :]
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_bytes(text.encode())
    with suppress(UnreadableError, EmptyError):
        rows = read_table(path, ["pose_Ty"]).rows(0, math.inf, None)
        assert np.isfinite(rows.values).all()
        assert np.isfinite(rows.spans).all()
        assert (np.diff(rows.spans, axis=0) >= 0).all()


def test_real_output_loads(shared):
    extractor = build("openface", csv=str(shared / "corpora/samples"))
    clip = Clip("openface-431-columns")
    table = pd.read_csv(extractor.sidecar(clip), skipinitialspace=True)
    rows = extractor.prepare(clip, None)
    assert rows.values.shape == (40, 17 + 18 + 6 + 6)
    np.testing.assert_allclose(rows.values, table[list(extractor.columns())], rtol=1e-6)


STAND_IN = """#!{python}
import av, json, pathlib, sys
video = pathlib.Path(sys.argv[2])
frames = list(av.open(video).decode(video=0))
seen = {{"arguments": sys.argv[1:], "frames": len(frames), "width": frames[0].width}}
pathlib.Path(__file__).with_suffix(".json").write_text(json.dumps(seen))
pathlib.Path(sys.argv[4], video.stem + ".csv").write_text({table!r})
"""


def test_the_program_gets_the_span_and_no_text_of_the_users(video_clip, tmp_path, monkeypatch):
    program = tmp_path / "FeatureExtraction"
    monkeypatch.setenv("TRIMODAL_OPENFACE", str(program))
    extractor = build("openface", groups=("pose",), rate=10)
    with pytest.raises(TrimodalError, match="TRIMODAL_OPENFACE"):
        extractor.weights()["program"].pin()
    program.write_text(STAND_IN.format(python=sys.executable, table=TABLE))
    program.chmod(0o755)
    media = video_clip.media.rename(tmp_path / "-odd; $name.mp4")
    clip = Clip("-odd", media, start=0.2, end=0.8, side="left")
    assert len(extractor.prepare(clip, None)) == 3
    seen = json.loads(program.with_suffix(".json").read_text())
    assert (seen["frames"], seen["width"]) == (6, 64)
    assert seen["arguments"][4:] == ["-aus", "-pose", "-gaze"]
    assert "odd" not in " ".join(seen["arguments"])
    program.write_text("#!/bin/sh\necho no model files\nexit 3\n")
    with pytest.raises(UnreadableError, match="status 3: no model files"):
        extractor.prepare(clip, None)
