"""The papers' presets: their tables, and whole runs on synthetic miniatures of their corpora."""

import json
import re
from collections import Counter

import pytest

from tests.pipeline import stand_ins
from tests.pipeline.corpora import miniatures
from tests.pipeline.studies import read_rows
from trimodal.pipeline import presets
from trimodal.pipeline.params import Params

# The rows that each option gives, with those that the preset always has.
QAP_TABLES = {"table3": 5, "table4": 8, "table5": 5, "table6": 3, "table7": 4, "all": 24}
MOSI_TABLES = {"table1": 12, "table2": 25, "table3": 14, "all": 45}
ROWS = {
    "qap-iemocap": {"table1": 4, "frozen": 1, "sessions": 1, **QAP_TABLES},
    "qap-mosei": {"table2": 4, "frozen": 1, "standard-split": 1, **QAP_TABLES},
    "baseline-mosi": {
        "text": 2,
        "open": 3,
        **MOSI_TABLES,
        **{f"open-{table}": rows for table, rows in MOSI_TABLES.items()},
    },
}


def load(preset, *options):
    raw = presets.load(preset, options)
    raw["corpus"]["path"] = "corpus"
    return Params(raw)


def entries(params):
    return {name: spec.settings for name, spec in params.models.items()} | params.ensembles


@pytest.mark.parametrize("preset", ROWS)
def test_each_option_gives_its_distinct_rows_and_extracts_nothing_else(preset):
    assert set(presets.options(preset)) == set(ROWS[preset])
    for option, count in ROWS[preset].items():
        params = load(preset, option)
        rows = {re.sub(r"paper=\{.*?\}", "", repr(row)) for row in entries(params).values()}
        assert len(rows) == count, option
        read = {name for spec in params.models.values() for name in spec.settings.features()}
        assert read | {"faces"} == set(params.features) | {"faces"}, option


@pytest.mark.parametrize(
    ("preset", "paper"),
    [("qap-iemocap", "qap"), ("qap-mosei", "qap"), ("baseline-mosi", "stronger-baseline")],
)
def test_each_rows_figures_stand_side_by_side_in_the_paper(preset, paper, shared):
    text = (shared / "papers" / f"{paper}.txt").read_text()
    text = " ".join(re.sub(r"\([+-][\d.]+\)", "", text).split())
    for name, row in entries(load(preset, "all")).items():
        figures = [
            f"{figure:.3f}" if metric in ("mae", "corr") else f"{100 * figure:.1f}"
            for metric, figure in row.paper.items()
        ]
        assert len(figures) >= 2
        assert " ".join(figures) in text, name


@pytest.mark.parametrize("preset", ["qap-iemocap", "qap-mosei"])
def test_qap_tunes_its_encoders_from_layer_0_unless_they_are_frozen(preset):
    for options, layers, tail in ((["all"], (0,), "all"), (["frozen", "all"], (-1,), None)):
        params = load(preset, *options)
        for settings in (spec.settings for spec in params.models.values() if spec.model == "qap"):
            for name in settings.inputs.values():
                assert params.features[name].settings.layers == layers
                assert settings.adapter(name).tail == tail


def test_open_rows_import_nothing_and_claim_only_figures_that_are_theirs():
    params, papers = load("baseline-mosi", "open-all"), entries(load("baseline-mosi", "all"))
    assert all(spec.extractor != "imported" for spec in params.features.values())
    for name, row in entries(params).items():
        assert row == papers[name] if name in papers else not row.paper


@pytest.fixture(scope="module")
def assets(tmp_path_factory):
    return stand_ins.write_all(tmp_path_factory.mktemp("assets"))


@pytest.fixture
def reproduce(lab, assets):
    """Runs a preset for one epoch. ALBERT, VGG and openSMILE are real; see `stand_ins`."""

    def run(preset, options=(), changes=()):
        corpus = miniatures.BUILDERS[preset.split("-")[1]](lab.root / "corpus")
        faces = "features.faces={detector: frame, rate: 2}"  # the miniatures have puppets' faces
        changes = [faces, "models.*.seeds=1", "models.*.train.epochs=1", *changes]
        words = [f"--with={option}" for option in options] + [f"--set={it}" for it in changes]
        lab.env |= assets
        lab.run("trimodal", "init", "study", "--preset", preset, "--corpus", corpus, *words)
        lab.repro(lab.root / "study")
        results = lab.root / "study" / "results"
        for name, row in entries(load(preset, *options)).items():
            scores = json.loads((results / name / "metrics.json").read_text())["test"]
            assert all(metric in scores for metric in row.paper or ["f1"])
        return results

    return run


@pytest.mark.parametrize(("preset", "options"), [("qap-iemocap", []), ("qap-mosei", ["frozen"])])
def test_qap_presets_run_and_save_each_orders_weight(reproduce, preset, options):
    results = reproduce(preset, options, ["features.vgg-faces.size=32"])
    rows = read_rows(results / "qap" / "predictions.csv")
    assert Counter(row["split"] for row in rows) == {"valid": 6, "test": 6}
    for row in rows:
        assert sum(float(row[key]) for key in row if key.startswith("label_")) == 1
        assert float(row["order_t-v-a"]) + float(row["order_t-a-v"]) == pytest.approx(1, abs=1e-4)


def test_the_stronger_baseline_runs_and_averages_its_two_members(reproduce):
    results = reproduce("baseline-mosi")
    first, second, both = (
        {row["id"]: float(row["prediction"]) for row in read_rows(results / n / "predictions.csv")}
        for n in ("L2-A-V1", "L2-A-V", "L2-A-V1_L2-A-V")
    )
    assert len(both) == 12
    assert both == pytest.approx({at: (first[at] + second[at]) / 2 for at in first}, abs=1e-4)


@pytest.mark.long
@pytest.mark.parametrize(
    ("preset", "options", "changes"),
    [
        ("qap-iemocap", ["all", "frozen"], []),
        ("qap-iemocap", ["sessions", "frozen"], ["split.folds=4"]),  # the miniature has four
        ("qap-mosei", ["table2", "table7", "standard-split"], []),
        ("baseline-mosi", ["all"], ["models.*.seeds=2"]),
        ("baseline-mosi", ["open-table3"], ["models.*.seeds=2"]),
    ],
)
def test_whole_tables_run(reproduce, preset, options, changes):
    results = reproduce(preset, options, changes)
    best = json.loads((results / "summary.json").read_text())["best"]
    assert best in entries(load(preset, *options))
