"""`python -m benchmarks NAME [--device D] [--json]`. It needs only what NAME's module imports."""

import argparse
import json
from dataclasses import asdict
from importlib import import_module

NAMES = ("qap", "mult", "text", "vgg", "speech", "opensmile", "store", "pipeline")


def main() -> None:
    """Run one benchmark's `run(device)` and print its cases."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    cases = import_module(f"benchmarks.{arguments.name}").run(arguments.device)
    if arguments.json:
        print(json.dumps([asdict(case) | {"ratio": case.ratio} for case in cases], indent=2))
        return
    for case in cases:
        print(
            f"{case.case:16} ours {case.ours:10.4g} {case.unit}   "
            f"baseline {case.baseline:10.4g} {case.unit}   {case.ratio:7.2f}x"
        )


if __name__ == "__main__":
    main()
