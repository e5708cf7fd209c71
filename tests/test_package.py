"""The package as users install it."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("needs a git checkout")
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", CHECKOUT, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(clone):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ".", cwd=clone)
    return next((clone / "dist").glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_three_floors(clone, wheel):
    tracked = run("git", "ls-files", "features", "training", "pipeline", cwd=clone).splitlines()
    with zipfile.ZipFile(wheel) as archive:
        assert {f"trimodal/{name}" for name in [*tracked, "py.typed"]} <= set(archive.namelist())
        shipped = archive.read("trimodal/pipeline/scaffold/pipeline.yaml")
    assert shipped == (clone / "dvc.yaml").read_bytes()


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_the_demo(clone, wheel, source, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    env = os.environ | {
        "PATH": f"{tmp_path / 'env' / 'bin'}{os.pathsep}{os.defpath}",
        "TRIMODAL_STORE": str(tmp_path / "store"),
    }
    package = wheel if source == "wheel" else f"git+file://{clone}"
    run("pip", "install", "--constraint", clone / "constraints.txt", package, env=env, cwd=tmp_path)
    run("trimodal", "init", "d", "--preset", "demo", env=env, cwd=tmp_path)
    run("dvc", "repro", env=env, cwd=tmp_path / "d")
    metrics = json.loads((tmp_path / "d/results/ensemble/metrics.json").read_text())
    assert metrics["test"]["accuracy"] > 0.5
