"""Compiles and runs entries under each variant, and compares them in tables, CSV and a plot.

    air-compare lib.metallib --entry='rms*' --variant=default= \\
        --variant='words=--buffers=words --guard-bounds' --csv=out.csv --plot=out.png

Other flags are air-run's, and apply to every variant. A kernel's dispatch is guessed, unless they
give --threads, --groups or --vertex. The exit status is 2 if a result differs from the reference's,
and 1 if a run fails or a variant compiles nothing.
"""

import argparse
import fnmatch
import importlib
import shlex
import statistics
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from air_workbench import command, dispatch, tools
from air_workbench import flags as sorting
from air_workbench.command import Error
from air_workbench.report import Measurement, Report
from air_workbench.table import printable

_PLOT_KINDS = (".png", ".svg", ".pdf")


def _make_parser() -> argparse.ArgumentParser:
    parser = command.make_parser("air-compare", __doc__)
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT")
    add("--variant", action="append", default=[], metavar="NAME=FLAGS", help="passes and options")
    add("--entry", action="append", default=[], metavar="GLOB", help="only these entries")
    add("--every", type=command.positive, default=1, metavar="N", help="only one entry in N")
    add("--repeat", type=command.positive, default=3, metavar="N", help="time N compilations (3)")
    add("--counter", action="append", default=[], metavar="GLOB", help="show these PASS/COUNTERs")
    add("--no-run", action="store_true", help="only compile")
    add("--no-check", action="store_true", help="time the given dispatch without the reference")
    add("--csv", type=Path, metavar="FILE", help="write a row for each entry and variant")
    add("--plot", type=Path, metavar="FILE", help=f"draw the sums, as {', '.join(_PLOT_KINDS)}")
    return parser


def _parse_variants(arguments: argparse.Namespace, shared: list[str]) -> dict[str, list[str]]:
    variants = {}
    for text in arguments.variant or ["default="]:
        name, separator, own = text.partition("=")
        if not name or name.startswith("-") or not separator:
            raise Error(f"--variant takes NAME=FLAGS, not '{text}'")
        if name in variants:
            raise Error(f"two variants are named '{name}'")
        variants[name] = flags = [*shared, *sorting.parse(own)]
        compiled = sorting.for_compiler(flags)
        # This reads the flags, and compiles nothing.
        tools.output_of("air-opt", *compiled, "--version")
        idle = [flag for flag in flags if flag not in [*compiled, "--fixed-sizes"]]
        if arguments.no_run and idle:
            raise Error(f"{idle[0]} describes a run, and --no-run is given")
        if arguments.no_check and (arguments.no_run or not sorting.has_dispatch(flags)):
            raise Error("--no-check needs a dispatch to run: only the reference can judge a guess")
    return variants


def _select(inputs: Sequence[Path], globs: Sequence[str]) -> list[tools.Entry]:
    def matches(entry: tools.Entry, glob: str) -> bool:
        return str(entry) == glob or fnmatch.fnmatchcase(str(entry), glob)

    entries = [entry for file in inputs for entry in tools.list_entries(file)]
    for glob in globs or ["*"]:
        if not any(matches(entry, glob) for entry in entries):
            raise Error(f"no entry matches '{glob}' (air-opt --list shows the entries)")
    return [entry for entry in entries if any(matches(entry, glob) for glob in globs or ["*"])]


@dataclass
class Comparison:
    arguments: argparse.Namespace
    variants: dict[str, list[str]]
    runner: tools.Runner
    scratch: Path
    #: For standard error, each with how often it came up.
    notes: Counter[str] = field(default_factory=Counter)

    def _compile(self, entry: tools.Entry, variant: str) -> tools.Compilation:
        words = [*entry.words, *sorting.for_compiler(self.variants[variant])]
        repeats = range(self.arguments.repeat)
        attempts = (tools.compile_to(self.scratch / "module.spv", words) for _ in repeats)
        compiled = min(attempts, key=lambda attempt: attempt.milliseconds)
        self.notes.update(f"{variant}: warning: {warning}" for warning in compiled.warnings)
        return compiled

    def _try_dispatch(self, row: Sequence[Measurement], guessed: Sequence[str]) -> bool:
        """Records the runs, unless the dispatch is a guess that proves unsuited."""
        runs = []
        for each in row:
            job = [*each.entry.words, *dispatch.complete(self.variants[each.variant], guessed)]
            job += [] if self.arguments.no_check else ["--check"]
            verdict = self.runner.run(*job, *([] if sorting.values(job, "time") else ["--time"]))
            runs.append((each, job, verdict))
            if guessed and verdict.status in dispatch.UNSUITED:
                break
        statuses = {verdict.status for _, _, verdict in runs}
        if guessed and (statuses & set(dispatch.UNSUITED) or not statuses & {"equal", "different"}):
            for each in row:
                each.status, each.message = "no dispatch", each.message or str(verdict)
            # Other sizes would not cure an error, such as a driver's timeout.
            return "error" in statuses
        for each, job, verdict in runs:
            each.status, each.message = verdict.status, verdict.message
            if verdict.times_ms:
                each.measures["device_ms"] = round(statistics.median(verdict.times_ms), 6)
            if verdict.status == "different":
                self.notes[f"{each.variant}: to repeat it: air-run {shlex.join(job)}"] += 1
        return True

    def measure(self, entry: tools.Entry) -> list[Measurement]:
        compiled = {variant: self._compile(entry, variant) for variant in self.variants}
        row = [Measurement.of(entry, variant, each) for variant, each in compiled.items()]
        runnable = [] if self.arguments.no_run else [each for each in row if each.measures]
        if all(sorting.has_dispatch(self.variants[each.variant]) for each in runnable):
            self._try_dispatch(runnable, [])
        elif entry.stage == "kernel":
            for guessed in dispatch.guesses(compiled[runnable[0].variant].reflection):
                if self._try_dispatch(runnable, guessed):
                    break
        else:
            for each in runnable:
                each.status, each.message = "no dispatch", "one is guessed only for a kernel in AIR"
        for each in row:
            if each.message:
                self.notes[f"{each.variant}: {each.status}: {each.message.splitlines()[0]}"] += 1
        return row


def _exit_status(rows: Sequence[Sequence[Measurement]]) -> int:
    statuses = {each.status for row in rows for each in row}
    if "different" in statuses:
        return 2
    refuses_all = (all(each.status == "refused" for each in one) for one in zip(*rows, strict=True))
    return int(bool(statuses & {"error", "fault"}) or any(refuses_all))


def _compare(words: Sequence[str], scratch: Path) -> int:
    arguments, shared = sorting.parse_command_line(_make_parser(), words)
    variants = _parse_variants(arguments, shared)
    if arguments.plot:
        if arguments.plot.suffix.lower() not in _PLOT_KINDS:
            raise Error(f"the name of a plot ends in one of {', '.join(_PLOT_KINDS)}")
        # Its absence must not cost a finished study.
        importlib.import_module("matplotlib")
    given = [*words, *(flag for flags in variants.values() for flag in flags)]
    outputs = [output for output in (arguments.csv, arguments.plot) if output]
    command.check_outputs(outputs, [*arguments.inputs, *sorting.files_read(given)])
    entries = _select(arguments.inputs, arguments.entry)[:: arguments.every]

    rows = []
    with tools.Runner(scratch) as runner:
        comparison = Comparison(arguments, variants, runner, scratch)
        for entry in entries:
            rows.append(comparison.measure(entry))
            if sys.stderr.isatty():
                progress = f"{len(rows)} of {len(entries)}" * (len(rows) < len(entries))
                print(f"\033[K{progress}", end="\r", file=sys.stderr)
    fired = {name for row in rows for each in row for name in each.counters}
    for glob in arguments.counter:
        if not fnmatch.filter(fired, glob):
            comparison.notes[f"warning: no counter above 0 matches '{glob}'"] += 1
    for note, count in comparison.notes.items():
        print(f"{count:7}  {printable(note)}", file=sys.stderr)

    report = Report(rows, arguments.counter)
    if arguments.csv:
        command.write_outputs({arguments.csv: report.to_csv()})
    if arguments.plot:
        command.write_outputs({arguments.plot: report.to_plot(arguments.plot.suffix[1:].lower())})
    report.print_tables()
    return _exit_status(rows)


def main(words: Sequence[str] | None = None) -> int:
    return command.run("air-compare", lambda scratch: _compare(words or sys.argv[1:], scratch))
