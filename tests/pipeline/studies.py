"""Driving the real commands, as a user does."""

import csv
import json
import os
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from ruamel.yaml import YAML

from trimodal.features.store.reader import StoredFeature
from trimodal.pipeline import presets, scaffold

TOYS = Path(__file__).parents[1] / "toys"
QUICK = {"seeds": 1, "train": {"epochs": 2}}
TOY_PARAMS = {
    "corpus": {"path": "../corpus/manifest.csv", "unreadable": "fail"},
    "task": {"kind": "multiclass"},
    "features": {
        "letters": {"extractor": "letters", "width": 4},
        "octets": {"extractor": "octets", "width": 4},
        "doubled": {"extractor": "doubled"},
    },
    "models": {},
    "ensembles": {},
    "evaluate": {"test": True},
}


def variables(**more):
    """The environment of a user who has activated ours and installed the toy extractors."""
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    # The shell is the one that DVC falls back on in a container or a cron job.
    ours = {"PATH": search, "PYTHONPATH": str(TOYS), "DVC_NO_ANALYTICS": "1", "SHELL": "/bin/sh"}
    unwanted = ("PREFECT_", "PYTHONDONTWRITEBYTECODE")
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(unwanted)}
    return inherited | ours | {name: str(value) for name, value in more.items()}


@contextmanager
def prefect_ui(home):
    """Run `trimodal ui`, and give its address."""
    command = ["trimodal", "ui", "--port", "0"]
    env = variables(PREFECT_HOME=home)
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as ui:
        try:
            said = next((line for line in ui.stderr if "http://" in line), "")
            assert said, (home / "server.log").read_text()
            yield re.search(r"http://[\d.:]+", said)[0]
        finally:
            ui.terminate()


@dataclass
class Lab:
    """A folder with its own store, in which corpora and studies are made."""

    root: Path
    env: dict

    @classmethod
    def at(cls, root, prefect_home):
        env = variables(
            PREFECT_HOME=prefect_home,
            TRIMODAL_STORE=root / "store",
            TRIMODAL_TOY_LOG=root / "computed.log",
        )
        return cls(root, env)

    @property
    def store(self):
        return Path(self.env["TRIMODAL_STORE"])

    def run(self, *command, cwd=None, status=0, **env):
        """Run a command to its end, and give what it printed (`stdout` and `stderr`)."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd or self.root,
            env=self.env | {name: str(value) for name, value in env.items()},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *command, cwd, **env):
        """Start a command in a process group of its own, as a shell does."""
        return subprocess.Popen(
            command,
            cwd=cwd,
            env=self.env | {name: str(value) for name, value in env.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
            # Where the tests run in the background, Ctrl-C would be inherited as ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def repro(self, study, *words, **env):
        """Run `dvc repro`, and give the names of the stages that ran."""
        printed = self.run("dvc", "repro", *words, cwd=study, **env).stdout
        return re.findall(r"Running stage '(.*)'", printed)

    def extract(self, study, status=0, **env):
        """Run the first two stages without DVC, which is quicker, and give their messages."""
        said = self.run("trimodal", "stage", "plan", cwd=study, **env).stderr
        return (
            said + self.run("trimodal", "stage", "extract", cwd=study, status=status, **env).stderr
        )

    def computed(self):
        """How many clips each toy extractor has computed since this was last asked."""
        log = Path(self.env["TRIMODAL_TOY_LOG"])
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return dict(Counter(line.split()[0] for line in lines))

    def corpus(self, numbers=range(20), name="corpus"):
        """Write a corpus for the toy extractors. A number always gives the same clip."""
        folder = self.root / name
        (folder / "clips").mkdir(parents=True, exist_ok=True)
        rows = []
        for number in numbers:
            label = ("low", "high")[number // 5 % 2]
            media = folder / "clips" / f"{number}.bin"
            if not media.exists():
                media.write_bytes(label.encode() * 3 + random.Random(number).randbytes(6))
            rows.append(
                {
                    "id": f"c{number}",
                    "media": f"clips/{number}.bin",
                    "text": f"{label} {label} {number}",
                    "label": label,
                    "speaker": f"s{number % 5}",
                    "split": ("train", "train", "train", "valid", "test")[number % 5],
                }
            )
        write_rows(folder / "manifest.csv", rows)
        return folder

    def study(self, name="study", **changes):
        """Make a study of the toy corpus and extractors."""
        folder = self.root / name
        scaffold.create(folder, json.dumps(TOY_PARAMS), demo=False)
        change(folder, **changes)
        return folder

    def processes(self):
        """The command line of everything that this lab has started and that still runs."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TRIMODAL_TOY_LOG") == self.env["TRIMODAL_TOY_LOG"]:
                    found.append(" ".join(process.cmdline())[:200])
        return found


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def change(study, **changes):
    """Merge some sections into a study's params.yaml."""
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    params = yaml.load(study / "params.yaml")
    presets.merge(params, changes)
    yaml.dump(params, study / "params.yaml")


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def features_of(study):
    """The digest of every clip's rows, by feature and id, once every byte has been checked."""
    found = {}
    for folder in sorted((study / "data" / "features").glob("*/")):
        feature = StoredFeature(folder)
        feature.verify()
        found[folder.name] = dict(zip(feature.ids, feature.digests(), strict=True))
    return found
