import os
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.pipeline.studies import TOYS, write_rows
from trimodal.features.errors import TrimodalError
from trimodal.pipeline.cli import build
from trimodal.pipeline.params import Params


@pytest.fixture(autouse=True)
def _a_new_user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.delenv("TRIMODAL_STUDY", raising=False)


def manifest(labels=("sad", "glad"), **columns):
    rows = [
        {"id": n, "text": f"words {n}", "label": labels[n % 2], "speaker": n // 4, **columns}
        for n in range(40)
    ]
    write_rows(Path("clips.csv"), rows)


def init(*words, folder="studies/one"):
    result = CliRunner().invoke(build("init"), ["init", folder, *words], catch_exceptions=False)
    return Params.read(Path(folder, "params.yaml")) if result.exit_code == 0 else result


def test_a_study_is_committed_with_paths_that_start_from_it():
    manifest()
    params = init("--preset", "text", "--corpus", "clips.csv", "--set", "models.*.seeds=7")
    assert params.corpus.path == "../../clips.csv"
    assert params.task.kind == "multiclass"
    assert {spec.settings.seeds for spec in params.models.values()} == {7}
    study = Path("studies/one")
    assert (study / "dvc.yaml").read_text() == (TOYS.parents[1] / "dvc.yaml").read_text()
    assert subprocess.check_output(["git", "status", "--short"], cwd=study) == b""


def test_another_language_gets_a_multilingual_encoder_and_tells_whisper():
    Path("a.wav").touch()
    manifest(text="", media="a.wav")
    params = init("--preset", "text", "--corpus", "clips.csv", "--set", "corpus.language=de")
    assert params.features["transcript"].settings.language == "de"
    models = [it.settings.model for it in params.features.values() if it.extractor == "text"]
    assert models
    assert all("xlm" in model for model in models)


def test_clips_that_share_recordings_get_a_model_with_context():
    for group, wanted in {"": False, "one call": True}.items():
        manifest(group=group)
        params = init("--preset", "text", "--corpus", "clips.csv", folder=f"study {wanted}")
        assert any(spec.settings.has_context for spec in params.models.values()) == wanted


def test_a_small_english_corpus_gets_a_tail_unless_it_is_to_be_quick(monkeypatch):
    def members(folder, *words):
        params = init("--preset", "text", "--corpus", "clips.csv", *words, folder=folder)
        tuned = params.ensembles.get("tuned-ensemble")
        assert ("tokens" in params.features) == bool(tuned)
        return tuned and tuned.members

    manifest()
    assert members("plain") == ("tuned", "gated")
    assert not members("quick", "--with", "quick")
    assert not members("german", "--set", "corpus.language=de")
    manifest(group="one call")
    assert members("grouped") == ("tuned", "context")
    monkeypatch.setattr("trimodal.pipeline.scaffold.settings._TUNED_CLIPS", 39)
    assert not members("large")


@pytest.mark.parametrize(
    ("labels", "words", "message"),
    [
        ((1, 2), [], "whole numbers could be classes or scores. Add --task"),
        (("a", "b"), ["--corpus", "clps.csv"], "clps.csv does not exist"),
        (("a", "b"), ["--set", "split.fold=3"], "Did you mean folds?"),
        (("a", "b"), ["--set", "corpus=3"], "corpus is 3, but should be a block"),
        (("a", "b"), ["--format", "mmsaa"], "mmsa"),
        (("a", "b"), ["--with", "tables"], "text has no option 'tables'"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_made(labels, words, message):
    manifest(labels)
    with pytest.raises(TrimodalError) as error:
        init("--preset", "text", "--corpus", "clips.csv", *words)
    assert message in str(error.value)
    assert not Path("studies").exists()


def test_media_that_is_nowhere_is_named_at_once_if_a_feature_reads_it():
    manifest(media="a")
    with pytest.raises(TrimodalError, match="none of the corpus's 1 media files was found"):
        init("--preset", "speech", "--corpus", "clips.csv")
    assert init("--preset", "text", "--corpus", "clips.csv").corpus.path == "../../clips.csv"


@pytest.mark.parametrize("words", [["--preset", "txt"], ["--preset", "text"], []])
def test_a_wrong_call_has_status_two(words):
    assert init(*words).exit_code == 2


def test_the_users_own_files_are_kept():
    manifest()
    Path(".gitignore").write_text("secret")
    init("--preset", "text", "--corpus", "clips.csv", folder=".")
    assert Path(".gitignore").read_text().startswith("secret\n")
    assert b"clips.csv" not in subprocess.check_output(["git", "ls-files"])
    with pytest.raises(TrimodalError, match="exists, and a study would write over it"):
        init("--preset", "demo", folder=".")
