"""Prints each figure beside its target, and its floor or peer."""

import argparse
import os
import platform
from pathlib import Path

from . import (
    arm_failures,
    arms,
    certified,
    commands,
    files,
    fooling,
    hull,
    large_ledger,
    margins,
    service,
    sources,
)

SUITES = {
    "certified": certified.figures,
    "pacing": certified.pacing,
    "scale": certified.scale,
    "fooling": fooling.figures,
    "hull": hull.figures,
    "margins": margins.figures,
    "published": margins.published,
    "arms": arms.figures,
    "arm-failures": arm_failures.figures,
    "arm-sweeps": arms.sweeps,
    "service": service.figures,
    "postgres": service.postgres,
    "large-ledger": large_ledger.figures,
    "sources": sources.figures,
    "commands": commands.figures,
    "files": files.figures,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; by default, all")
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - SUITES.keys():
        parser.error(f"there is no suite {unknown.pop()!r}")

    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}")
    for name in arguments.suites or SUITES:
        print(f"\n| {name} | measured | target | met | floor or peer |\n|---|---|---|---|---|")
        for figure in SUITES[name](arguments.data):
            print(figure, flush=True)


if __name__ == "__main__":
    main()
