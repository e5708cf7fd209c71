import json
import shutil

import numpy as np
from typer.testing import CliRunner

from tests.features.media.recordings import grey, sweep, write
from trimodal.pipeline.cli import build


def check(*arguments):
    return CliRunner().invoke(build("check"), ["check", *map(str, arguments)])


def test_every_problem_is_reported_with_its_clip(tmp_path):
    def video(name, sound, level):
        return write(tmp_path / name, sound=sound, audio="aac", images=[grey(level)] * 10)

    shutil.copy(video("good.mp4", sweep(1), 128), tmp_path / "copy.mp4")
    video("silent.mp4", np.zeros(16_000), 128)
    video("black.mp4", sweep(1, start=1), 0)
    video("mute.mp4", None, 128)
    (tmp_path / "broken.mp4").write_bytes((tmp_path / "good.mp4").read_bytes()[:900])
    write(tmp_path / "long.wav", sound=np.tile(sweep(1, 8000), 61), rate=8000)
    rows = [
        "id,media,start,end,text,label,speaker,split",
        "good,good.mp4,,,hi,a,ann,train",
        "good,good.mp4,,,hi,a,ann,train",
        "copy,copy.mp4,,,hi,B,ann,test",
        "outside,good.mp4,0.9,3,hi,b,bo,train",
        "backwards,good.mp4,2,1,hi,b,bo,train",
        "wordless,good.mp4,0,0.1,,,bo,train",
        *(f"{it},{it}.mp4,,,hi,b,bo,train" for it in ("silent", "black", "mute", "broken", "gone")),
        "long,long.wav,,,hi,b,bo,train",
    ]
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    result = check(tmp_path / "manifest.csv", "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == 1
    assert (found["clips"], found["splits"]) == (10, {"train": 9, "test": 1})
    assert found["labels"] == {"a": {"train": 1}, "b": {"train": 7, "test": 1}}
    problems = {(it["clip"], it["kind"], it["severity"]) for it in found["problems"]}
    assert problems == {
        ("good", "repeated id", "error"),
        ("outside", "span outside", "error"),
        ("backwards", "bad row", "error"),
        ("broken", "unreadable", "error"),
        ("gone", "missing", "error"),
        ("silent", "silent", "warning"),
        ("black", "black", "warning"),
        ("mute", "no sound", "warning"),
        ("long", "very long", "warning"),
        ("long", "no picture", "warning"),
        ("wordless", "empty transcript", "warning"),
        ("wordless", "unlabelled", "warning"),
        ("", "shared speaker", "warning"),
        ("good", "shared media", "warning"),
        ("outside", "shared media", "warning"),
    }


def test_a_corpus_of_sound_alone_has_no_problem(tmp_path):
    write(tmp_path / "a.wav", sound=sweep(1))
    (tmp_path / "manifest.csv").write_text("media,label\na.wav,1.5\n")
    result = check(tmp_path)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "1 clips. No problems.")


def test_a_public_corpus_without_its_media_gets_one_warning(miniature, tmp_path):
    shutil.copy(miniature("mmsa") / "label.csv", tmp_path)
    result = check(tmp_path, "--format", "mmsa", "--json")
    assert result.exit_code == 0
    assert [it["kind"] for it in json.loads(result.stdout)["problems"]] == ["no media"]
