"""Compile time on MLX: against metal2vulkan, and against LLVM only parsing the same modules."""

import argparse
import operator
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bench import embedded, measure, peer
from harness import corpus, tools

Row = tuple[str, str, str]
Clock = Callable[[measure.Usage], float]
cpu_time: Clock = operator.attrgetter("cpu")
wall_time: Clock = operator.attrgetter("wall")


def select(names: Sequence[str], scratch: Path) -> list[object]:
    """air-opt's arguments for these kernels of MLX."""
    selection = scratch / "entries.rsp"
    selection.write_text("\n".join(f"--entry={name}" for name in names))
    return [corpus.library("mlx"), f"@{selection}"]


def extract(names: Sequence[str], scratch: Path) -> list[Path]:
    tools.air_opt(*select(names, scratch), "--emit=air", f"--out-dir={scratch / 'air'}")
    return [scratch / "air" / f"{name}.air" for name in names]


def against_peer(names: Sequence[str], scratch: Path, clock: Clock) -> Iterator[Row]:
    # Its patience is counted on the chosen clock, which on a busy machine is behind the wall's.
    timeout = peer.PATIENCE * (3 if clock is cpu_time else 1)
    out, ours, theirs = scratch / "out.spv", {}, {}
    for name, bitcode in zip(names, extract(names, scratch), strict=True):
        ours[name] = measure.usage(tools.AIR_OPT, bitcode, "-o", out)
        theirs[name] = peer.translate(bitcode, out, timeout)
    valid = [
        {name for name, used in each.items() if not used.status and clock(used) < peer.PATIENCE}
        for each in (ours, theirs)
    ]
    both = [name for name in names if name in valid[0] & valid[1]]
    yield "Kernels translated", f"{len(valid[0])} of {len(names)}; the peer {len(valid[1])}", ""

    ratio = statistics.median(clock(theirs[name]) / clock(ours[name]) for name in both)
    medians = [
        1000 * statistics.median(clock(each[name]) for name in both) for each in (ours, theirs)
    ]
    times = f"{medians[0]:.1f} ms against {medians[1]:.0f} ms"
    yield "One process to a kernel, median", f"{ratio:.1f} times faster: {times}", "8 times"

    batch = measure.usage(
        tools.AIR_OPT, *select(both, scratch), f"--out-dir={scratch / 'spv'}", "-j1"
    )
    total = sum(clock(theirs[name]) for name in both)
    times = f"{clock(batch):.2f} s against {total:.0f} s"
    yield "One batch at `-j1`", f"{total / clock(batch):.1f} times faster: {times}", "60 times"

    hard = {
        name: clock(used) if name in valid[1] else peer.PATIENCE for name, used in theirs.items()
    }
    shares = {name: clock(ours[name]) / seconds for name, seconds in hard.items() if seconds > 2}
    if shares:
        worst = f"at most {max(shares.values()):.3f} of its time, on {len(shares)} kernels"
        yield "Where the peer takes over 2 s, or gives up", worst, "0.1"


def one_entry(scratch: Path, clock: Clock) -> Iterator[Row]:
    name, out = "vv_Addfloat32", scratch / "out.spv"
    sources = [*extract([name], scratch)], [corpus.library("mlx"), f"--entry={name}"]
    alone, inside = (
        1000 * clock(measure.fastest(tools.AIR_OPT, *source, "-o", out, repeats=30))
        for source in sources
    )
    times = f"{inside / alone:.2f} times the time: {inside:.1f} ms against {alone:.1f} ms"
    yield "One entry of the library, against its `.air` file", times, "2 times"


def in_a_host(names: Sequence[str]) -> Iterator[Row]:
    for title, options in (("", []), (", unvalidated", ["--no-validate"])):
        times = embedded.milliseconds(corpus.library("mlx"), names, options)
        median, slowest = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        result = f"median {median:.1f} ms, 99th percentile {slowest:.0f} ms"
        yield f"One `airCompile`{title}", result, ""


def whole_library(names: Sequence[str], scratch: Path, clock: Clock) -> Iterator[Row]:
    files = scratch / "files.rsp"
    files.write_text("\n".join(map(str, extract(names, scratch))))
    floor = measure.fastest(tools.LLVM_BIN / "llvm-dis", "--disable-output", f"@{files}", repeats=2)
    assert floor.status == 0
    command = [
        tools.AIR_OPT,
        *select(names, scratch),
        f"--out-dir={scratch / 'spv'}",
        "--no-validate",
    ]
    serial = measure.usage(*command, "-j1")
    times = f"{clock(serial):.1f} s against {clock(floor):.1f} s"
    ratio = clock(serial) / clock(floor)
    yield (
        f"{len(names)} kernels, unvalidated, against parsing",
        f"{ratio:.1f} times: {times}",
        "12 times",
    )

    begin, process, memory = time.perf_counter(), measure.start(*command, "-j2"), []
    while process.poll() is None:
        memory.append(measure.own_megabytes(process.pid))
        time.sleep(0.02)
    speedup = serial.wall / (time.perf_counter() - begin)
    yield "`-j2` against `-j1`, by the wall clock", f"{speedup:.2f} times faster", "1.8 times"
    halves = max(memory[: len(memory) // 2 + 1]), max(memory[len(memory) // 2 :])
    peaks = f"{halves[0]:.0f} MB in the first half, {halves[1]:.0f} MB in the second"
    yield "Peak memory at `-j2`, beyond mapped files", peaks, "300 MB"


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench compile_time", description=__doc__)
    parser.add_argument("--only", choices=["peer", "library"], help="one half of the table")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="one kernel in N")
    parser.add_argument("--cpu-time", action="store_true", help="not wall time; for a busy machine")
    arguments = parser.parse_args()
    clock = cpu_time if arguments.cpu_time else wall_time

    def rows(scratch: Path) -> Iterator[Row]:
        if arguments.only != "library":
            yield from against_peer(corpus.mlx_sample()[:: arguments.every], scratch, clock)
        if arguments.only != "peer":
            names = list(corpus.entries(corpus.library("mlx")))[:: arguments.every]
            yield from one_entry(scratch, clock)
            yield from in_a_host(corpus.mlx_sample())
            yield from whole_library(names, scratch, clock)

    with tempfile.TemporaryDirectory() as scratch:
        measure.print_table(["Measure", "Result", "Target"], rows(Path(scratch)))


if __name__ == "__main__":
    main()
