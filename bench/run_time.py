"""Device time of MLX's kernels, beside PyTorch, GLSL twins and metal2vulkan's output.

Meant for a GPU: set AIR_TEST_DEVICE=native. PyTorch is timed where it is installed with CUDA. Every
result is checked. Options that are not listed here go to air-run.
"""

import argparse
import importlib.util
import re
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from bench import foreign, measure, peer, workloads
from bench.workloads import Workload
from harness import mlx, synthetic, tools
from harness.arrays import TOLERANCES, exact
from harness.runner import Array, Data, Key, Result, Runner

REPEATS = 30 if tools.NATIVE else 2
TIME = f"--time={REPEATS}"


def milliseconds(workload: Workload, dispatch: mlx.Dispatch, result: Result) -> float | str:
    """The median time, or what went wrong."""
    if result.status != "ok":
        return f"{result.status}: {result.message[:80]!r}"
    rows = np.s_[:: max(len(workload.inputs[0]) // 61, 1)]
    sliced = len(workload.inputs) if workload.twin else 1
    operands = [exact(x[rows] if i < sliced else x) for i, x in enumerate(workload.inputs)]
    expected, actual = workload.formula(*operands), result[dispatch.output][rows]
    error = np.abs(exact(actual) - expected).max() / np.abs(expected).max()
    return (
        statistics.median(result.times_ms) if error < 2 * TOLERANCES[actual.dtype.name] else "wrong"
    )


def pytorch_milliseconds(work: Callable[..., object], inputs: Sequence[Array]) -> float | None:
    if not tools.NATIVE or not importlib.util.find_spec("torch"):
        return None
    import torch

    # NumPy's bfloat16 is not PyTorch's.
    tensors = [
        torch.from_numpy(array.astype(np.float32)).cuda().to(getattr(torch, array.dtype.name))
        for array in inputs
    ]
    begin, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(5):
        begin.record()
        for _ in range(REPEATS):
            work(torch, *tensors)
        end.record()
        end.synchronize()
        times.append(float(begin.elapsed_time(end)) / REPEATS)
    return statistics.median(times)


def quotient(a: object, b: object) -> float | None:
    return a / b if isinstance(a, float) and isinstance(b, float) else None


def row(runner: Runner, workload: Workload, options: Sequence[str]) -> list[object]:
    def ours(dispatch: mlx.Dispatch) -> float | str:
        result = dispatch.changed(expect=None, only=dispatch.output).run(runner, TIME, *options)
        return milliseconds(workload, dispatch, result)

    wide, narrow = workload.dispatch, workload.narrow
    own, pytorch = ours(wide), pytorch_milliseconds(workload.pytorch, workload.inputs)
    twin = own_narrow = theirs = None
    if module := foreign.twin(workload):
        twin = milliseconds(workload, wide, foreign.run(runner, module, wide, 256, TIME))
    if module := foreign.peers(workload):
        own_narrow = ours(narrow)
        theirs = milliseconds(
            workload, narrow, foreign.run(runner, module, narrow, peer.GROUP, TIME)
        )
    moved = sum(x.nbytes for x in (*workload.inputs, wide.job["buffers"][wide.output]))
    rate = f"{quotient(moved / 1e6, own) or 0:.0f} GB/s"
    ratios = quotient(own, pytorch), quotient(own, twin)
    return [workload.name, own, rate, pytorch, *ratios, own_narrow, theirs]


def record_loop(runner: Runner, threads: int) -> Iterator[list[object]]:
    records = np.random.default_rng(0).integers(0, 2**32, (4096, 20), np.uint32)
    visited = (np.arange(4096)[:, None] + 97 * np.arange(64)) % 4096
    expected = np.resize(records.sum(1, np.uint32)[visited].sum(1, np.uint32), threads)
    buffers = [np.zeros(threads, np.uint32), records, np.array([64, 4095, 0, 0], np.uint32)]

    def timed(source: Path | str, prefix: str, *passes: str) -> float:
        keys: dict[Key, Data] = {f"{prefix}{slot}": data for slot, data in enumerate(buffers)}
        result = runner.run(source, TIME, *passes, buffers=keys, groups=threads // 256, group=256)
        np.testing.assert_array_equal(result[f"{prefix}0"], expected)
        return statistics.median(result.times_ms)

    loop, by_hand = synthetic.record_loop(), timed(foreign.wide_records(), "0.")
    cases: list[tuple[str, Path | str, str, list[str]]] = [
        ("80-byte records, from AIR", loop, "", ["--lower-air"]),
        ("With --guard-bounds", loop, "", ["--guard-bounds", "--lower-air"]),
        ("With --buffers=addresses", loop, "", ["--buffers=addresses", "--lower-air"]),
        ("From a translator's SPIR-V", foreign.split_records(), "0.", []),
    ]
    for name, source, prefix, flags in cases:
        split, fused = (
            timed(source, prefix, *flags, *last) for last in ([], ["--fuse-wide-loads"])
        )
        yield [name, split, fused, split / fused, fused / by_hand]


def uber_shader(runner: Runner) -> Iterator[list[object]]:
    def seconds(features: int) -> float:
        source, begin = synthetic.uber_shader(features), time.perf_counter()
        runner.run(source, *synthetic.UBER_DRAW)
        return time.perf_counter() - begin

    seconds(1)
    taken = seconds(215)
    check = runner.run(synthetic.uber_shader(), "--check", *synthetic.UBER_DRAW, expect=None)
    yield [taken, check.status, check.device]


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/bench run_time", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--match", default="", metavar="REGEX", help="only names that hold this")
    parser.add_argument("--prepare", action="store_true", help="only build the other modules")
    arguments, options = parser.parse_known_args()
    size = 8192 if tools.NATIVE and not arguments.prepare else 16
    chosen = (
        workload
        for family in workloads.FAMILIES.values()
        for dtype in (np.float32, np.float16)
        for workload in family(dtype, size)
        if re.search(arguments.match, workload.name)
    )
    if arguments.prepare:
        foreign.split_records()
        foreign.wide_records()
        for workload in chosen:
            foreign.twin(workload)
            foreign.peers(workload)
        return

    with Runner(validate=False) as runner:
        if re.search(arguments.match, "records"):
            header = ["Loop", "Unfused, ms", "Fused, ms", "Times faster", "Against GLSL by hand"]
            measure.print_table(header, record_loop(runner, 256 * size))
        header = ["Kernel", "ms", "Rate", "PyTorch, ms", "Against PyTorch", "Against the twin"]
        header += ["In groups of 64, ms", "The peer's, ms"]
        measure.print_table(header, (row(runner, workload, options) for workload in chosen))
        if re.search(arguments.match, "uber-shader"):
            header = ["Uber-shader: seconds to compile, build and draw", "Check", "Device"]
            measure.print_table(header, uber_shader(runner))


if __name__ == "__main__":
    main()
