"""Time and peak memory as the work grows, on synthetic data: `python -m benchmarks.scale`."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.features.media.recordings import grey, write
from tests.pipeline.studies import Lab, change, prefect_ui, write_rows

_CAP = 1 << 30  # bytes of its own memory that training may have

# A child's peak starts from its parent's, so a small process stands between us and the stage.
# RLIMIT_DATA counts everything but read-only maps of files.
_LAUNCHER = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
subprocess.run(sys.argv[2:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def main() -> None:
    """Print a line per stage and size."""
    with tempfile.TemporaryDirectory() as scratch, prefect_ui(Path(scratch, "prefect")):
        for job in (_many_clips, _long_video, _large_features):
            with tempfile.TemporaryDirectory() as root:
                lab = Lab.at(Path(root), Path(scratch, "prefect"))
                lab.env |= {"TRIMODAL_TOY_LOG": "", "TRIMODAL_TOY_CHUNK": "1024"}
                job(lab)


def _many_clips(lab: Lab) -> None:
    for count in (2_000, 20_000, 200_000):
        study = _text_study(lab, count, width=4)
        for stage in ("plan", "extract", "plan", "train probe"):
            _measure(lab, study, f"{count} clips", stage)


def _long_video(lab: Lab) -> None:
    (corpus := lab.root / "corpus").mkdir()
    for spans in (200, 2_000):
        seconds = round(spans * 3.6)
        sound = np.random.default_rng(0).uniform(-0.1, 0.1, seconds * 16_000).astype(np.float32)
        images = [grey(second % 200) for second in range(seconds * 5)]
        write(corpus / f"{spans}.mp4", sound=sound, audio="aac", images=images, fps=5)
        rows = [
            {"media": f"{spans}.mp4", "start": n * 3.6, "end": n * 3.6 + 3.5} | _about(n)
            for n in range(spans)
        ]
        write_rows(corpus / "manifest.csv", rows)
        study = lab.study(f"video-{spans}", features={"*": None})
        features = {
            "faces": {"extractor": "faces", "detector": "frame"},
            "mel": {"extractor": "vgg", "input": "spectrogram", "layers": [0]},
        }
        change(study, features=features)
        for stage in ("plan", "extract"):
            _measure(lab, study, f"{spans} spans of {seconds / 60:.0f} minutes", stage)


def _large_features(lab: Lab) -> None:
    study = _text_study(lab, 20_000, width=4096)
    lab.extract(study)
    size = sum(shard.stat().st_size for shard in study.glob("data/features/*/*.h5"))
    _measure(lab, study, f"{size / 1e9:.1f} GB under a cap of 1 GiB", "train probe", _CAP)


def _about(number: int) -> dict[str, str]:
    return {"label": "ab"[number // 10 % 2], "speaker": f"s{number % 10}"}


def _text_study(lab: Lab, count: int, width: int) -> Path:
    (corpus := lab.root / f"corpus-{count}").mkdir()
    rows = [{"id": n, "text": f"clip {n} of {count}"} | _about(n) for n in range(count)]
    write_rows(corpus / "manifest.csv", rows)
    probe = {"model": "probe", "inputs": {"text": "letters"}, "seeds": 1, "train": {"epochs": 1}}
    study: Path = lab.study(
        f"study-{count}",
        corpus={"path": str(corpus)},
        features={"octets": None, "doubled": None, "letters": {"width": width}},
        models={"probe": probe},
    )
    return study


def _measure(lab: Lab, study: Path, case: str, stage: str, cap: int = -1) -> None:
    began = time.perf_counter()
    words = [str(cap), "trimodal", "stage", *stage.split()]
    peak = int(lab.run(sys.executable, "-c", _LAUNCHER, *words, cwd=study).stdout)
    seconds = time.perf_counter() - began
    print(f"{case:32} {stage:12} {seconds:7.1f} s {peak / 1024:7.0f} MB", flush=True)


if __name__ == "__main__":
    main()
