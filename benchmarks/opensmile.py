"""eGeMAPS functionals from video files, on every core, against MMSA-FET 0.4.1.

TRIMODAL_VIDEOS names a folder of MP4 files. TRIMODAL_MMSA_FET names the Python of an environment
that has MMSA-FET, which also needs `ffmpeg` on PATH. Both sides are timed with their processes
started and warm, which leaves out MMSA-FET's imports.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.case import Case, race
from benchmarks.encoders import CORPORA
from trimodal.features.clip import Clip
from trimodal.features.engine import Engine
from trimodal.features.extractors.opensmile import OpenSmileSettings
from trimodal.features.hardware import cores
from trimodal.features.recipe import FeatureSpec, Recipe

# Serves one pass over the files for each line of input, through the worker of its `run_dataset`.
_PEER = """
import json, multiprocessing, queue, sys
from MSA_FET import dataset, extractors

scratch, workers, *files = sys.argv[1:]
arguments = dict(feature_set="eGeMAPSv02", feature_level="Functionals", start=None, end=None)
config = {"audio": {"tool": "opensmile", "sample_rate": 16000, "args": arguments}}
kinds = dict.fromkeys(["video", "text", "align"]) | {"audio": extractors.opensmileExtractor}
setup = (kinds, config, queue.Queue(), scratch, scratch)
jobs = [(file, str(number)) for number, file in enumerate(files)]
with multiprocessing.get_context("fork").Pool(int(workers), dataset.init_pool, setup) as pool:
    for _ in sys.stdin:
        rows = pool.starmap(dataset.extract_audio, jobs, chunksize=1)
        print(json.dumps([row[0].tolist() for row in rows]), flush=True)
"""


def videos(most: int) -> list[Path]:
    """Files spread evenly over the folder that TRIMODAL_VIDEOS names."""
    folder = Path(os.environ.get("TRIMODAL_VIDEOS", CORPORA / "javanese"))
    files = sorted(folder.resolve().rglob("*.mp4"))
    if not files:
        raise SystemExit("Set TRIMODAL_VIDEOS to a folder of MP4 files.")
    return files[:: max(len(files) // most, 1)][:most]


def run(device: str) -> list[Case]:
    """`clips`. openSMILE runs on the CPU, whatever the device."""
    del device
    if not (python := os.environ.get("TRIMODAL_MMSA_FET")):
        raise SystemExit("Set TRIMODAL_MMSA_FET to the Python of an environment with MMSA-FET.")
    files = videos(96)
    clips = [Clip(file.stem, file) for file in files]
    recipes = {"it": Recipe.of(FeatureSpec("opensmile", OpenSmileSettings(level="functionals")))}
    with (
        tempfile.TemporaryDirectory() as scratch,
        Engine() as engine,
        subprocess.Popen(
            [python, "-c", _PEER, scratch, str(cores()), *files],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        ) as peer,
    ):

        def ours() -> np.ndarray:
            return np.concatenate(
                [rows.values for rows in engine.features(recipes, clips).features["it"]]
            )

        def baseline() -> np.ndarray:
            assert peer.stdin
            assert peer.stdout
            print(file=peer.stdin, flush=True)
            return np.array(json.loads(peer.stdout.readline()))

        # The two resample with different filters, so they agree closely but not to the bit.
        pairs = zip(ours().T, baseline().T, strict=True)
        agreement = np.nanmedian([np.corrcoef(mine, theirs)[0, 1] for mine, theirs in pairs])
        if agreement < 0.95:
            raise SystemExit(f"The two sides' columns correlate by only {agreement:.3f}.")
        return [race("clips", ours, baseline)]
