import csv

import numpy as np
from numpy.testing import assert_allclose
from scipy.signal import resample_poly
from typer.testing import CliRunner

from tests.features.media.recordings import write
from tests.pipeline.recordings.test_pauses import talk
from trimodal.pipeline.cli import build
from trimodal.pipeline.corpora import read_corpus
from trimodal.pipeline.corpora.settings import CorpusSettings


def segment(*arguments):
    return CliRunner().invoke(build("segment"), ["segment", *map(str, arguments)])


def entries(manifest):
    return read_corpus(CorpusSettings(path=str(manifest))).entries


def test_a_telephone_call_is_cut_by_channel(tmp_path):
    sides = np.stack([talk([(0.5, 2), (5, 6)], 7), talk([(1.5, 4)], 7, seed=1)])
    sound = resample_poly(sides, 1, 2, axis=1)
    call = write(tmp_path / "call 1.wav", sound=sound, rate=8000, audio="pcm_mulaw")
    assert segment(call, "-o", tmp_path / "out/manifest.csv", "--channels").exit_code == 0
    found = entries(tmp_path / "out/manifest.csv")
    spans = [(entry.clip.start, entry.clip.end) for entry in found]
    assert_allclose(spans, [(0.5, 2), (1.5, 4), (5, 6)], atol=0.2)
    assert [(it.clip.channel, it.position) for it in found] == [(0, 1), (1, 2), (0, 3)]
    assert {(it.clip.media, it.group) for it in found} == {(call, "call 1")}
    assert found[0].speaker == found[2].speaker != found[1].speaker


def test_subtitles_beside_a_recording_stay_text_in_a_spreadsheet(tmp_path):
    recording = write(tmp_path / "-talk.wav", sound=talk([(0, 2)], 3))
    texts = ["=1+1", "- Café, please."]
    cues = [f"00:00:0{at},000 --> 00:00:0{2 * at + 2},000\n{it}\n" for at, it in enumerate(texts)]
    (tmp_path / "-talk.en.srt").write_text("\n".join(cues), encoding="utf-8")
    manifest = tmp_path / "manifest.csv"
    assert segment(recording, "-o", manifest).exit_code == 0
    cells = [
        cell for row in csv.reader(manifest.read_text("utf-8-sig").split("\n")) for cell in row
    ]
    assert not any(cell.startswith(("=", "-")) for cell in cells)
    assert [(it.clip.id, it.clip.media, it.clip.end, it.clip.text) for it in entries(manifest)] == [
        ("-talk_0001", recording, 2, texts[0]),
        ("-talk_0002", recording, 3, texts[1]),
    ]


def test_recordings_of_one_name_stay_apart_and_a_manifest_is_never_lost(tmp_path):
    for person in "ab":
        (tmp_path / person).mkdir()
        write(tmp_path / person / "talk.wav", sound=talk([(0.5, 1.5)], 2))
    files, manifest = sorted(tmp_path.glob("*/talk.wav")), tmp_path / "manifest.tsv"
    assert segment(*files, "-o", manifest).exit_code == 0
    assert [entry.group for entry in entries(manifest)] == ["a/talk.wav", "b/talk.wav"]
    before = manifest.read_bytes()
    assert "--force" in str(segment(files[0], "-o", manifest).exception)
    files[1].write_text("no recording")
    assert "talk.wav" in str(segment(*files, "-o", manifest, "--force").exception)
    assert manifest.read_bytes() == before
