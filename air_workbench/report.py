"""A comparison's measurements as tables, CSV and a plot."""

import csv
import dataclasses
import fnmatch
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from air_workbench import spirv, tools
from air_workbench.table import print_table, printable

CSV_VERSION = 1
#: The title of each measure, by its column in the CSV.
MEASURES = {
    "instructions": "Instructions",
    "loads": "Loads",
    "vector_loads": "Vector loads",
    "stores": "Stores",
    "bytes": "Bytes",
    "compile_ms": "Compile ms",
    "device_ms": "Device ms",
}
_MOST_PLOTTED_COUNTERS = 8


@dataclass
class Measurement:
    """One entry under one variant."""

    entry: tools.Entry
    variant: str
    #: "refused" by air-opt, "compiled" but not run, "no dispatch", or air-run's status.
    status: str
    message: str = ""
    measures: dict[str, float] = field(default_factory=dict)
    #: By `pass/counter`.
    counters: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, entry: tools.Entry, variant: str, compiled: tools.Compilation) -> "Measurement":
        if compiled.reason:
            return cls(entry, variant, "refused", compiled.reason)
        measures = dataclasses.asdict(spirv.count(compiled.code))
        measures["compile_ms"] = round(compiled.milliseconds, 1)
        counters = Counter({"/".join(key): count for key, count in compiled.statistics.items()})
        return cls(entry, variant, "compiled", "", measures, counters)


class Report:
    """`rows` has a row for each entry, with a measurement for each variant.

    The tables and the plot show the counters that match `globs`, or else those that differ.
    A sum is over the entries that have its measure under every variant, so that it can be compared.
    """

    def __init__(self, rows: Sequence[Sequence[Measurement]], globs: Sequence[str]) -> None:
        def is_shown(counter: str) -> bool:
            if globs:
                return any(fnmatch.fnmatchcase(counter, glob) for glob in globs)
            # The conversion has a pattern for each op, and so only repeats the instructions.
            return not counter.startswith("convert-air-to-spirv/")

        self._rows = rows
        self._variants = [each.variant for each in rows[0]]
        self._compiled = self._rows_with("bytes")
        self._sums = {
            title: [sum(each.measures[key] for each in column) for column in zip(*had, strict=True)]
            for key, title in MEASURES.items()
            if (had := self._rows_with(key))
        }
        columns = zip(*self._compiled, strict=True)
        totals = [sum((each.counters for each in column), Counter[str]()) for column in columns]
        fired = {name: [total[name] for total in totals] for total in totals for name in total}
        self._fired: dict[str, list[int]] = {
            name: fired[name] for name in sorted(fired) if is_shown(name)
        }
        self._shows_all = bool(globs) or len(self._variants) == 1
        if not self._shows_all:
            self._fired = {name: row for name, row in self._fired.items() if len(set(row)) > 1}

    def _rows_with(self, key: str) -> list[Sequence[Measurement]]:
        return [row for row in self._rows if all(key in each.measures for each in row)]

    def _tally(self, index: int) -> str:
        statuses = Counter(row[index].status for row in self._rows).most_common()
        return ", ".join(
            f"{n} {status}" if len(self._rows) > 1 else status for status, n in statuses
        )

    def _scope(self) -> str:
        if len(self._rows) == 1:
            return printable(str(self._rows[0][0].entry))
        timed = len(self._rows_with("device_ms"))
        scope = f"Sums over {len(self._compiled)} of {len(self._rows)} entries"
        return f"{scope}; device time over {timed}" if timed else scope

    def print_tables(self) -> None:
        print(self._scope())
        print_table(
            ["Variant", *self._sums, "Status"],
            (
                [variant, *(sums[index] for sums in self._sums.values()), self._tally(index)]
                for index, variant in enumerate(self._variants)
            ),
        )
        if self._fired:
            header = ["Rewrites" if self._shows_all else "Rewrites that differ", *self._variants]
            print_table(header, ([name, *row] for name, row in self._fired.items()))

    def to_csv(self) -> bytes:
        def text(value: object) -> str:
            """A spreadsheet would take some starts for those of a formula."""
            cell = printable(str(value))
            return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

        everything = [each for row in self._rows for each in row]
        counters = sorted({name for each in everything for name in each.counters})
        stream = io.StringIO()
        writer = csv.writer(stream)
        labels = ["version", "input", "entry", "variant", "status", "message"]
        writer.writerow([*labels, *MEASURES, *map(text, counters)])
        for each in everything:
            texts = each.entry.file, each.entry, each.variant, each.status, each.message
            counts = [each.counters[name] if each.measures else None for name in counters]
            writer.writerow(
                [CSV_VERSION, *map(text, texts), *map(each.measures.get, MEASURES), *counts]
            )
        return stream.getvalue().encode()

    def to_plot(self, kind: str) -> bytes:
        """A panel for each measure, and for the counters that differ most."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        def spread(name: str) -> int:
            return max(self._fired[name]) - min(self._fired[name])

        counters = sorted(self._fired, key=spread, reverse=True)
        panels: dict[str, Sequence[float]] = dict(self._sums)
        for name in counters[:_MOST_PLOTTED_COUNTERS]:
            panels[printable(name).replace("/", "\n")] = self._fired[name]
        places, rows = range(len(self._variants)), (len(panels) + 3) // 4 or 1
        stream = io.BytesIO()
        with rc_context({"text.parse_math": False, "axes.titlesize": 10}):
            figure = Figure(figsize=(13, rows * (1 + 0.25 * len(places))), layout="constrained")
            for index, (title, values) in enumerate(panels.items()):
                axes = figure.add_subplot(rows, 4, index + 1, title=title)
                axes.barh(places, values, color=[f"C{place}" for place in places])
                axes.set_yticks(places, [printable(name) for name in self._variants])
                axes.tick_params(labelleft=index % 4 == 0)
                axes.locator_params("x", nbins=4)
                axes.invert_yaxis()
            figure.suptitle(self._scope())
            figure.savefig(stream, format=kind)
        return stream.getvalue()
