"""Writes the corpus sample as MSL, has clang compile it, and runs it against the reference.

The exit status is 1 if clang rejects an entry, or a result differs.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness import census, corpus, dispatches, metal, shading
from harness.runner import Runner

#: Entries in one run of clang.
BATCH = 40


def _batches(outcomes: Sequence[census.Outcome]) -> list[Sequence[census.Outcome]]:
    return [outcomes[first : first + BATCH] for first in range(0, len(outcomes), BATCH)]


def _source(outcome: census.Outcome) -> str:
    assert outcome.file
    return outcome.file.read_text()


def rejected(outcomes: Sequence[census.Outcome], folder: Path) -> list[str]:
    """clang's first complaints."""
    complaints = []
    for batch in _batches(outcomes):
        try:
            metal.check_syntax([each.file for each in batch if each.file], folder)
        except AssertionError as failure:
            complaints += re.findall(r".*error:.*\n.*", str(failure))[:3] or [str(failure)]
    return complaints


def compare(
    outcomes: Sequence[census.Outcome], cpu: Runner, folder: Path
) -> tuple[Counter[str], list[str]]:
    """How many of each stage were run, and how those differ that do."""
    rng = np.random.default_rng(0)
    counts: Counter[str] = Counter()
    differences = []
    for batch in _batches(outcomes):
        # `dispatches` binds only buffers.
        kernels = [each for each in batch if each.stage == "kernel" and "texture" not in _source(each)]
        jobs = [found for each in kernels if (found := dispatches.find(each, cpu, rng))]
        fragments = [each for each in batch if each.stage == "fragment"]
        draws = [found for each in fragments if (found := shading.find(each, cpu, rng))]
        counts.update(kernel=len(jobs), fragment=len(draws))
        if jobs:
            built = metal.Kernels([(_source(job.kernel), job.constants) for job in jobs], folder)
        for number, job in enumerate(jobs):
            try:
                for slot, actual in built.run(number, job.buffers, job.groups, job.size).items():
                    job.check(slot, actual)
            except AssertionError as failure:
                differences.append(" ".join(str(failure).split())[:400])
        if draws:
            shaders = metal.Fragments([(_source(d.function), d.constants) for d in draws], folder)
        for number, draw in enumerate(draws):
            try:
                draw.check(shaders.shade(number, draw.varyings, draw.buffers, draw.textures))
            except AssertionError as failure:
                differences.append(" ".join(str(failure).split())[:400])
    return counts, differences


def main() -> int:
    parser = argparse.ArgumentParser("scripts/msl-sweep", description=__doc__)
    parser.add_argument("--package", action="append", choices=corpus.PACKAGES, help="only this one")
    parser.add_argument("--every", type=int, default=40, help="of MLX and PyTorch, one kernel in N")
    parser.add_argument("--no-run", action="store_true", help="only compile")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the output here")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch, Runner("cpu") as cpu:
        to = arguments.keep or Path(scratch)
        to.mkdir(parents=True, exist_ok=True)
        packages = arguments.package or corpus.PACKAGES
        outcomes = census.take(packages, to, ["--emit=msl", *options], arguments.every, False)
        print(census.report(outcomes), flush=True)
        written = [each for each in outcomes if each.file]
        faults = rejected(written, to)
        if not faults and not arguments.no_run:
            counts, faults = compare(written, cpu, to)
            print(f"\nRun: {counts['kernel']} kernels, {counts['fragment']} fragment functions")
        print(*faults, sep="\n")
    return bool(faults) or any(each.broken for each in outcomes)


if __name__ == "__main__":
    sys.exit(main())
