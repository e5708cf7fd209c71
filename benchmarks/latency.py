"""`python -m benchmarks.latency results/NAME FILE [--text T]`: the wait for one prediction."""

import argparse
import statistics
import subprocess
import sys
import timeit

from trimodal import Predictor


def main() -> None:
    """Time the whole command, and a call of a model that is loaded already."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results")
    parser.add_argument("file")
    parser.add_argument("--text", help="Default: Whisper's transcript, if the model reads text.")
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    command = [sys.executable, "-m", "trimodal", "predict", given.results, given.file]
    command += ["--device", given.device, *(["--text", given.text] if given.text else [])]
    cold = timeit.repeat(
        lambda: subprocess.run(command, check=True, capture_output=True), number=1, repeat=3
    )
    with Predictor(given.results, given.device) as model:
        warm = timeit.repeat(lambda: model.predict(given.file, given.text), number=1, repeat=6)
    print(f"command {statistics.median(cold):.2f} s, loaded {statistics.median(warm[1:]):.3f} s")


if __name__ == "__main__":
    main()
