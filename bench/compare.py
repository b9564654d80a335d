"""Compares lowering strategies on one kernel, as a table and a plot, with results checked equal.

    scripts/bench compare lib.metallib --entry=NAME --plot=out.png [air-run's dispatch flags]

Without a dispatch, one is guessed from the reflection. Set AIR_TEST_DEVICE=native for a GPU.
"""

import argparse
import dataclasses
import itertools
import random
import re
import statistics
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bench import measure
from harness import census, inputs, tools
from harness.runner import Runner

COLUMNS = ["Instructions", "Loads", "Bytes", "Device ms"]
#: The options of --lower-air for each.
GUARDS = {"none": "guard-division=false", "division": "", "division, bounds": "guard-bounds=true"}
FUSION = {"off": "fuse-wide-stores=false", "on": ""}


def guess_dispatch(runner: Runner, source: list[str], reflection: Any) -> list[str]:
    for guess in inputs.GUESSES:
        # In a second row of groups, a kernel of one dimension would race with itself.
        row = dataclasses.replace(guess, groups=guess.groups.partition(",")[0])
        dispatch = inputs.arguments(reflection, row, random.Random(0))
        if runner.submit([*source, "--check", *dispatch]).status == "equal":
            return dispatch
    sys.exit("no dispatch could be guessed for this kernel: give one, as for air-run")


def rows(runner: Runner, source: list[str], dispatch: Sequence[str]) -> Iterator[list[Any]]:
    module = runner.folder / "module.spv"
    for strategy, fusion, guards in itertools.product(tools.STRATEGIES, FUSION, GUARDS):
        flags = [
            *source,
            f"--lower-air=buffers={strategy} {GUARDS[guards]} {FUSION[fusion]}".strip(),
        ]
        flags += ["--fuse-wide-loads"] * (fusion == "on")
        tools.air_opt(*flags, "-o", module)
        body = tools.disassemble(module).partition("OpFunction ")[2]
        counts = len(body.splitlines()), len(re.findall(r"= OpLoad ", body)), module.stat().st_size
        result = runner.submit([*flags, "--check", "--time", *dispatch])
        time = statistics.median(result.times_ms) if result.times_ms else float("nan")
        yield [strategy, fusion, guards, *counts, time, result.status]


def plot(table: list[list[Any]], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 6), layout="constrained")
    labels = [f"{row[0]}, fusion {row[1]}, guards: {row[2]}" for row in table]
    colors = [f"C{tools.STRATEGIES.index(row[0])}" for row in table]
    for index, axes in enumerate(figure.subplots(1, len(COLUMNS), sharey=True)):
        axes.barh(labels, [row[3 + index] for row in table], color=colors)
        axes.set_title(COLUMNS[index])
    figure.axes[0].invert_yaxis()
    figure.suptitle(title)
    figure.savefig(path)


def main() -> int:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "scripts/bench compare", description=__doc__, formatter_class=formatter, allow_abbrev=False
    )
    parser.add_argument("input", type=Path)
    parser.add_argument("--entry", default="*")
    parser.add_argument("--constant", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--plot", type=Path, default=Path("strategies.png"))
    arguments, dispatch = parser.parse_known_args()
    constants = [f"--constant={each}" for each in arguments.constant]
    with Runner(validate=False) as runner:
        outcomes = list(
            census.compile_batch(arguments.input, [arguments.entry], runner.folder, constants)
        )
        if len(outcomes) != 1 or outcomes[0].reason:
            sys.exit(outcomes[0].reason or "name one kernel with --entry")
        source = [str(arguments.input), f"--entry={outcomes[0].name}", *constants]
        dispatch = dispatch or guess_dispatch(runner, source, outcomes[0].reflection())
        table = list(rows(runner, source, dispatch))
    measure.print_table(["Buffers", "Fusion", "Guards", *COLUMNS, "Against the reference"], table)
    plot(table, outcomes[0].name, arguments.plot)
    print(f"\nThe plot is in {arguments.plot}")
    return any(row[-1] != "equal" for row in table)


if __name__ == "__main__":
    sys.exit(main())
