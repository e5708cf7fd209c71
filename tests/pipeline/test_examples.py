"""Each page's examples, run in order in a copy of the demo study."""

import shutil
import sys

import pytest

from tests.test_docs import CHECKOUT, PAGES, examples


def runnable(page):
    return [it for it in examples(page) if not it.note.startswith("not run: ")]


def marked(page):
    slow = any(example.note == "slow" for example in runnable(page))
    return pytest.param(page, id=page.name, marks=[pytest.mark.long] * slow)


@pytest.fixture
def study(demo, lab):
    shutil.copytree(demo.store, lab.store)
    return shutil.copytree(demo.root / "demo", lab.root / "demo")


@pytest.mark.parametrize("page", [marked(page) for page in PAGES if runnable(page)])
def test_the_examples_of_a_page_run(lab, study, page):
    for language, command in {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}.items():
        if code := "\n".join(it.code for it in runnable(page) if it.language == language):
            lab.run(*command, code, cwd=study)


def test_the_example_package_adds_an_extractor_and_a_model(lab):
    source = shutil.copytree(CHECKOUT / "examples" / "plugin", lab.root / "source")
    lab.run(sys.executable, "-m", "pip", "install", "--target", lab.root / "site", source)
    lab.env["PYTHONPATH"] = str(lab.root / "site")
    changes = [f"{section}.*=null" for section in ("features", "models", "ensembles")]
    changes += [
        "features.level={extractor: loudness, window: 0.05}",
        "models.loudest={model: maxima, inputs: {audio: level}, seeds: 1, train: {epochs: 2}}",
    ]
    lab.run("trimodal", "init", "s", "--preset", "demo", *(f"--set={it}" for it in changes))
    assert "train@loudest" in lab.repro(lab.root / "s")
    said = lab.run("trimodal", "predict", "s/results/loudest", "s/corpus/clips/s1-1.mp4").stdout
    assert "audio" in said
