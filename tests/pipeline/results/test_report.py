import base64
import html
import os
import re
import shutil
import sys
from dataclasses import replace

import pytest

from tests.browser import browser_tab
from tests.pipeline.results.toy_study import BOTH, MODELS, QUICK, ToyStudy
from tests.training.toy import FOLD, toy_dataset, with_rows
from trimodal.features.clip import Rows
from trimodal.pipeline.report.leaderboard import Leaderboard
from trimodal.pipeline.report.page import page
from trimodal.pipeline.report.standings import print_results
from trimodal.pipeline.stages import report

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    dataset = with_rows(toy_dataset(), "sound", {3: Rows.empty("no sound")})
    dataset = replace(dataset, task=replace(dataset.task, names=("<b>a</b>", r"$\x$", "悲しい")))
    dataset.labels[100] = (dataset.labels[100] + 1) % 3  # so that there is an error to list
    qap = {"model": "qap", "inputs": BOTH, "width": 10, "seeds": 1, "train": QUICK | {"epochs": 1}}
    study = ToyStudy(
        tmp_path_factory.mktemp("report"),
        dataset,
        texts=[f"{MARKUP} said {clip}" for clip in dataset.ids],
        skipped={MARKUP: "the file is truncated"},
        models=MODELS | {"qap": qap},
    )
    report.run(study.run())
    return study


def section(text, anchor):
    return re.search(f'<section id="{anchor}">.*?</section>', text, re.DOTALL)[0]


def cells(text):
    rows = re.findall(r"<tr.*?</tr>", text, re.DOTALL)
    return [[html.unescape(each) for each in re.findall(r">(.*)</t[dh]>", row)] for row in rows]


def images(text):
    return [base64.b64decode(each).decode() for each in re.findall(r'base64,(.*?)"', text)]


def test_the_report_has_the_studys_figures(study):
    text = (study.root / "results" / "report.html").read_text(encoding="utf-8")
    scores = {name: study.json(f"{name}/metrics.json")["test"]["uar"] for name in ("both", "words")}
    board = {row[0]: row for row in cells(section(text, "leaderboard"))}
    assert board["both"][2].startswith(f"{100 * scores['both']:.1f} ± ")
    modalities = cells(section(text, "modalities"))
    _, whole, without_text, _ = next(row for row in modalities if row[0] == "both")
    assert float(without_text) < float(whole) - 20
    assert ["text", "words", f"{100 * scores['words']:.1f}"] in modalities
    assert ">t-a<" in images(section(text, "weights"))[0]
    assert r">$\x$<" in images(section(text, "outcomes"))[0]
    assert f"{MARKUP} said clip100" in [row[-1] for row in cells(section(text, "errors"))]
    gaps = cells(section(text, "gaps"))
    assert ["sound", "no sound", "1", "0.8", "clip3"] in gaps
    assert [MARKUP, "the file is truncated"] in gaps
    assert study.inputs("both").recipes["words"].name in section(text, "provenance")
    assert "This corpus is synthetic" in text
    assert MARKUP not in text


@pytest.mark.parametrize("kind", ["regression", "sentiment", "multilabel"])
def test_every_task_has_a_report(kind, studies):
    study = studies[kind]
    text = page(study, Leaderboard.read(study, ["sound"]))
    assert images(section(text, "outcomes"))
    listed = [row[0] for row in cells(section(text, "errors"))[1:]]
    assert listed
    assert set(listed) <= {study.dataset.ids[index] for index in FOLD.test}


def test_the_table_fits_a_narrow_terminal(studies, monkeypatch, capsys):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(shutil, "get_terminal_size", lambda: os.terminal_size((80, 24)))
    print_results(Leaderboard.read(studies["sentiment"]), "test")
    out = capsys.readouterr().out
    assert "mae" in out
    assert "acc2" not in out
    assert "has more metrics" in out


def test_a_browser_shows_its_tables_and_plots_offline(study):
    address = (study.root / "results" / "report.html").as_uri()
    with browser_tab(offline=True, viewport={"width": 1100, "height": 800}) as tab:
        fetched, complaints = [], []
        tab.on("request", lambda request: fetched.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.goto(address)
        tab.get_by_role("link", name="Worst errors").click()
        tab.get_by_text(f"{MARKUP} said clip100").wait_for()
        best = tab.locator("#leaderboard tbody td").first.inner_text()
        widths = tab.evaluate("[...document.images].map(image => image.naturalWidth)")
        spills = tab.evaluate("document.documentElement.scrollWidth > innerWidth")
    assert best == study.json("summary.json")["best"]
    assert len(widths) == 5
    assert min(widths) > 200
    assert not spills
    assert not complaints
    assert [url for url in fetched if not url.startswith("data:")] == [address]
