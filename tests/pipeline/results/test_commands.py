import csv
import io
import json
import shutil

import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner

from tests.pipeline.results.toy_study import MODELS, QUICK, ToyStudy
from tests.training.toy import TASKS, toy_dataset
from trimodal.features.errors import TrimodalError
from trimodal.pipeline import cli
from trimodal.pipeline.report.table import Row, Table
from trimodal.pipeline.stages import train
from trimodal.pipeline.study import Study
from trimodal.pipeline.tuning import search


@pytest.fixture
def call(monkeypatch):
    def call(study, *words, status=0):
        monkeypatch.setattr(Study, "open", lambda: study)
        result = CliRunner().invoke(cli.build(words[0]), words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    return call


def test_runs_of_a_job_array_are_found_done(call, studies, tmp_path, capsys):
    study = ToyStudy(tmp_path)
    (run,) = call(study, "train", "both", "--seed", "1", "--fold", "0", "--json")
    assert (run["seed"], run["epochs"]) == (1, 3)
    assert "allowed: 0 to 2" in call(study, "train", "both", "--seed", "3", status=2)
    train.run(study, "both")
    assert "2 of 3 runs" in capsys.readouterr().err
    assert study.json("both/metrics.json") == studies["multiclass"].json("both/metrics.json")


@pytest.mark.parametrize("kind", TASKS)
@pytest.mark.parametrize("split", ["valid", "test"])
def test_score_agrees_with_the_study(kind, split, call, studies):
    study = studies[kind]
    path = study.root / "results" / "both" / "predictions.csv"
    found = call(study, "score", str(path), "--task", kind, "--split", split, "--json")
    wanted = study.json("both/metrics.json")[split]
    assert found == pytest.approx(wanted | {"seeds": 3, "split": split})


def test_tables_hold_our_figure_beside_the_papers(call, tmp_path):
    models = {"my_model": MODELS["both"] | {"paper": {"accuracy": 0.867}}, "sound": MODELS["sound"]}
    study = ToyStudy(tmp_path, models=models, ensembles={}).run()
    ours = study.json("my_model/metrics.json")["test"]["accuracy"]
    rows = csv.DictReader(io.StringIO(call(study, "table", "--format", "csv")))
    row = next(row for row in rows if (row["entry"], row["metric"]) == ("my_model", "accuracy"))
    assert (float(row["mean"]), float(row["paper"])) == (ours, 0.867)
    single = study.json("sound/metrics.json")["test"]["accuracy"]
    assert float(row["best_single_modality"]) == single
    markdown = call(study, "table", "--format", "markdown", "--metric", "accuracy")
    assert f"| {100 * ours:.1f} ± " in markdown
    assert r"| my\_model (paper) |  | 86.7 |" in markdown
    assert r"my\_model (paper) &  & - &  & 86.7" in call(study, "table", "--format", "latex")
    assert "Did you mean accuracy" in call(study, "table", "--metric", "acuracy", status=2)


def test_text_stays_text_in_every_format():
    table = Table("50% & more", ["a|b", "c"], [Row("entry", ["<b>*x*", r"\input{y}_$"])], [])
    assert r"| a\|b | c |" in table.markdown()
    assert r"| \<b\>\*x\* | \\input{y}\_\$ |" in table.markdown()
    assert r"\caption{50\% \& more.}" in table.latex()
    assert r"\textbackslash{}input\{y\}\_\$" in table.latex()


def test_compare_finds_the_better_entry(call, studies):
    study = studies["sentiment"]
    found = call(study, "compare", "words", "sound", "--json")["metrics"]["mae"]
    ours, theirs = (study.json(f"{k}/metrics.json")["test"]["mae"] for k in ("words", "sound"))
    assert found["difference"] == pytest.approx(ours - theirs)
    assert found["high"] < 0
    assert "words is better in mae" in call(study, "compare", "sound", "words")
    with pytest.raises(TrimodalError, match="Did you mean words"):
        call(study, "compare", "word", "sound")


def test_withholding_takes_effect_before_the_results_are_made_again(call, studies, tmp_path):
    shutil.copytree(studies["multiclass"].root / "results", tmp_path / "results")
    study = ToyStudy(tmp_path, evaluate={"test": False})
    assert "test" not in call(study, "table", "--json")["entries"]["both"]
    assert call(study, "compare", "words", "sound", "--json")["split"] == "valid"
    with pytest.raises(TrimodalError, match="no test scores"):
        call(study, "table", "--split", "test")


class TestTune:
    VARY = ("--vary", "train.lr=1e-4..0.3", "--vary", "adapters.words.layer=0,1")

    def study(self, root, kind="sentiment", **block):
        model = MODELS["words"] | {"train": QUICK | {"lr": 1e-3, "epochs": 5}} | block
        return ToyStudy(root, toy_dataset(kind), models={"words": model}, ensembles={})

    def test_its_settings_reproduce_its_best_trial(self, call, tmp_path, capsys):
        study = self.study(tmp_path / "tuned")
        found = call(study, "tune", "words", "--trials", "10", *self.VARY, "--json")
        assert found["best"] < found["before"]
        assert found["changes"]["adapters.words.layer"] == 1
        assert found["trials"]["pruned"] > 0
        printed = call(study, "tune", "words", "--trials", "10", *self.VARY)
        block = YAML(typ="safe").load(printed[printed.index("models:") :])["models"]["words"]
        fresh = self.study(tmp_path / "fresh", **block).run()
        assert fresh.json("words/metrics.json")["valid"]["mae"] == found["best"]
        self.study(study.root, **block).run()
        assert capsys.readouterr().err.splitlines()[-1] == "words: 0 of 2 runs to train"

    def test_it_resumes_and_reads_no_test_label(self, call, tmp_path, monkeypatch):
        words = ("tune", "words", "--trials", "4", *self.VARY, "--json")
        unbroken = call(self.study(tmp_path / "unbroken"), *words)
        study, started = self.study(tmp_path / "broken"), []
        study.dataset.labels[96:] *= -1
        train_first = search.Search._train_first

        def interrupted(self, run, trial):
            started.append(trial.params)
            if len(started) == 3:
                raise KeyboardInterrupt
            train_first(self, run, trial)

        monkeypatch.setattr(search.Search, "_train_first", interrupted)
        call(study, *words[:-1], status=130)
        assert call(study, *words) == unbroken
        assert len(started) == 5
        assert started[2] == started[3]

    def test_the_default_space_suits_the_model(self, call, tmp_path):
        found = call(self.study(tmp_path, "multilabel"), "tune", "words", "--trials", "2", "--json")
        assert found["trials"] == {"complete": 2, "pruned": 0, "failed": 0}

    def test_a_wrong_space_fails_before_any_training(self, call, tmp_path):
        study = self.study(tmp_path)
        assert "should be like" in call(study, "tune", "words", "--vary", "lr", status=2)
        with pytest.raises(TrimodalError, match="Did you mean epochs"):
            call(study, "tune", "words", "--vary", "train.epoch=1,2")
        assert not (study.work / "runs").exists()
