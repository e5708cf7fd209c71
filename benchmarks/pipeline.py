"""What DVC, Prefect and the store cost: against bare extractors, and as the corpus grows."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.case import Case, race
from tests.pipeline.studies import QUICK, Lab, prefect_ui
from trimodal.features.clip import Rows
from trimodal.features.errors import EmptyError
from trimodal.features.store.reader import StoredFeature
from trimodal.pipeline.corpora import read_corpus
from trimodal.pipeline.study import Study

_JAVANESE = Path(__file__).parents[2] / "shared" / "corpora" / "javanese" / "manifest.csv"
_GROUP = 24  # clips per call of a model, as in the pipeline


def run(device: str) -> list[Case]:
    """TRIMODAL_BENCHMARK_CORPUS may name another manifest of videos than the Javanese one."""
    with tempfile.TemporaryDirectory() as scratch, prefect_ui(Path(scratch, "prefect")):
        lab = Lab.at(Path(scratch), Path(scratch, "prefect"))
        return [_overhead(lab, device), _idle(lab)]


def _overhead(lab: Lab, device: str) -> Case:
    corpus = os.environ.get("TRIMODAL_BENCHMARK_CORPUS", _JAVANESE)
    settings = ["--corpus", Path(corpus).absolute(), "--set", f"runtime.device={device}"]
    lab.run("trimodal", "init", "videos", "--preset", "audio-video", "--with", "quick", *settings)
    study = lab.root / "videos"
    lab.repro(study, "plan")  # so that neither side downloads or hashes weights
    bare = [sys.executable, "-m", "benchmarks.pipeline", str(study)]
    printed = []
    case = race(
        "overhead",
        partial(lab.repro, study, "extract"),
        lambda: printed.append(subprocess.check_output(bare, text=True)),
        rounds=1,
    )
    for line in printed[0].splitlines():
        name, total = line.split()
        ours = _total(list(StoredFeature(study / "data" / "features" / name)))
        if abs(ours - float(total)) > 1e-4 * ours:
            raise AssertionError(f"the two sides computed different {name} rows")
    return case


def _idle(lab: Lab) -> Case:
    lab.env |= {"TRIMODAL_TOY_CHUNK": "256"}
    studies = []
    for count in (20_000, 200):
        lab.corpus(range(count), name=f"corpus-{count}")
        model = {"model": "probe", "inputs": {"text": "letters", "audio": "octets"}, **QUICK}
        corpus = {"path": f"../corpus-{count}/manifest.csv"}
        studies.append(lab.study(f"study-{count}", corpus=corpus, models={"probe": model}))
        lab.repro(studies[-1])
        if lab.repro(studies[-1]) != ["plan"]:
            raise AssertionError("a second `dvc repro` had work to do")
    return race("idle", partial(lab.repro, studies[0]), partial(lab.repro, studies[1]), rounds=5)


def _total(rows: list[Rows]) -> float:
    return sum(float(abs(each.values).sum(dtype="float64")) for each in rows)


def _bare(study: Study) -> None:
    """Call each extractor in turn, in this one process with every core, and keep nothing."""
    clips = [entry.clip for entry in read_corpus(study.params.corpus).entries]
    done: dict[str, list[Rows]] = {}
    for name, spec in study.params.features.items():
        extractor = type(spec.build())(spec.settings, study.params.runtime)
        done[name] = [Rows.empty("")] * len(clips)
        for first in range(0, len(clips), _GROUP):
            prepared = {}
            for at in range(first, min(first + _GROUP, len(clips))):
                fed = done[extractor.upstream][at] if extractor.upstream else None
                try:
                    if fed is None or len(fed):
                        prepared[at] = extractor.prepare(clips[at], fed)
                except EmptyError:
                    continue
            for at, rows in zip(prepared, extractor.encode(list(prepared.values())), strict=True):
                done[name][at] = rows
        print(name, _total(done[name]))


if __name__ == "__main__":
    _bare(Study.open(Path(sys.argv[1])))
