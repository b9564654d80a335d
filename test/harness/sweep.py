"""Runs corpus kernels on Vulkan and on the reference, with seeded inputs, and compares.

Inputs come from each kernel's reflection. Where the reference faults, writes nothing or finds a
race, other inputs are tried. Options that are not listed here go to air-run. The exit status is 1
if a kernel differs or fails.
"""

import argparse
import math
import random
import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from air_workbench import inputs
from harness import census, checking, corpus
from harness.arrays import TYPES
from harness.runner import Result, Runner

RETRIED = ("fault", "unwritten", "undetermined", "refused")
SKIPPED = (*RETRIED, "timeout")


def family(name: str) -> str:
    """An MLX kernel's name without its types, numbers and elementwise operation."""
    return re.sub(
        rf"(?<=_)[A-Z][a-z]\w*|({'|'.join(TYPES)}|float|bool)(_t(?![a-z]))?|\d+", "", name
    )


def choose(packages: Sequence[str], share: float, seed: int) -> list[tuple[Path, str]]:
    """Every kernel; of MLX's families and other large libraries, this share and at least one."""
    rng, chosen = random.Random(seed), []
    for package in packages:
        for library in corpus.libraries(package):
            families = defaultdict(list)
            for name, stage in corpus.entries(library).items():
                if stage == "kernel":
                    families[
                        {"mlx": family(name), "mlx26": "", "torch": ""}.get(package, name)
                    ].append(name)
            for names in families.values():
                chosen += [(library, n) for n in rng.sample(names, math.ceil(len(names) * share))]
    return chosen


def check(runner: Runner, kernel: census.Outcome, seed: int, options: Sequence[str]) -> Result:
    if kernel.reason:
        return Result("error" if kernel.broken else "refused", kernel.reason, "")
    rng, reflection = random.Random(f"{seed} {kernel.name}"), kernel.reflection()
    given = [f"--constant={name}={inputs.CONSTANTS.get(name, 0)}" for name in kernel.constants]
    for guess in inputs.GUESSES:
        dispatch = inputs.arguments(reflection, guess, rng)
        job = [kernel.library, f"--entry={kernel.name}", "--check", *given, *dispatch, *options]
        result = runner.submit(job)
        if result.status not in RETRIED:
            break
    return result


def sweep(
    kernels: Sequence[tuple[Path, str]], seed: int, jobs: int, options: Sequence[str] = ()
) -> Iterator[tuple[census.Outcome, Result]]:
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = []
        # The inputs must suit the limits of a profile.
        flags = ["--no-validate", *(o for o in options if o.startswith("--device-profile="))]
        for library in dict(kernels):
            names = [name for owner, name in kernels if owner == library]
            outcomes += census.compile_entries(library, names, Path(scratch), flags)
        yield from checking.check_all(
            lambda runner, kernel: check(runner, kernel, seed, options), outcomes, jobs
        )


def main() -> int:
    parser = argparse.ArgumentParser("scripts/sweep", description=__doc__, allow_abbrev=False)
    parser.add_argument("--package", action="append", choices=corpus.PACKAGES, help="only this one")
    parser.add_argument("--all", action="store_true", help="all of MLX and PyTorch, not a tenth")
    parser.add_argument("--match", default="", metavar="REGEX", help="only names that hold this")
    parser.add_argument("--limit", type=int, metavar="N", help="only N of the chosen kernels")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=checking.DEFAULT_JOBS)
    parser.add_argument("--verbose", action="store_true", help="print a line for every kernel")
    arguments, options = parser.parse_known_args()

    kernels = choose(
        arguments.package or list(corpus.PACKAGES), 1 if arguments.all else 0.1, arguments.seed
    )
    kernels = [kernel for kernel in kernels if re.search(arguments.match, kernel[1])]
    random.Random(arguments.seed).shuffle(kernels)
    statuses: Counter[str] = Counter()
    for kernel, result in sweep(
        kernels[: arguments.limit], arguments.seed, arguments.jobs, options
    ):
        statuses[result.status] += 1
        if result.status not in ("equal", *SKIPPED):
            print(f"{kernel.name}: {result}\n", flush=True)
        elif arguments.verbose:
            print(f"{kernel.name}: {result.status} {result.message[:200]!r}", flush=True)
    skipped = Counter({status: statuses[status] for status in SKIPPED if statuses[status]})
    compared = statuses["equal"] + statuses["different"]
    failed = statuses.total() - compared - skipped.total()
    share = compared / (statuses.total() or 1)
    print(
        f"{statuses.total()} kernels: {compared} compared ({share:.1%}), "
        f"{statuses['different']} different, {failed} failed, "
        f"{skipped.total()} skipped ({checking.tally(skipped) or 'none'})"
    )
    return bool(statuses["different"] or failed)


if __name__ == "__main__":
    sys.exit(main())
