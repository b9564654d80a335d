"""How MLX dispatches the kernels that both the tests and the benchmarks run."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness import corpus
from harness.runner import Array, Data, Result, Runner

i32, u32, i64, u64, f32 = np.int32, np.uint32, np.int64, np.uint64, np.float32

#: For a buffer that the kernel declares and, in this dispatch, does not need.
UNUSED = "zeros:64"


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


@dataclass
class Dispatch:
    """A kernel, the arguments of `Runner.run`, and the slot of its result."""

    entry: str
    output: int
    job: dict[str, Any]
    library: str = "mlx"

    def changed(self, **job: Any) -> "Dispatch":
        return Dispatch(self.entry, self.output, self.job | job, self.library)

    def run(self, runner: Runner, *flags: object) -> Result:
        return runner.run(corpus.library(self.library), *flags, entry=self.entry, **self.job)

    def result(self, runner: Runner, *flags: object) -> Array:
        return self.run(runner, *flags)[self.output]


def dispatch(entry: str, output: int, buffers: Any, **job: Any) -> Dispatch:
    return Dispatch(entry, output, {"buffers": buffers, **job})


def elementwise(entry: str, inputs: list[Array], output: Array, group: int = 64) -> Dispatch:
    """A contiguous kernel. Those whose prefix ends in `n` take 8 bytes to a thread."""
    measured = output if "_copy" in entry else inputs[-1]
    work = 8 // measured.itemsize if entry.split("_")[0].endswith("n") else 1
    buffers = [*inputs, output, u32(output.size)]
    return dispatch(entry, len(inputs), buffers, threads=ceil_div(output.size, work), group=group)


def _by_rows(entry: str, x: Array, output: int, buffers: list[Data], reads: int = 4) -> Dispatch:
    """A group to each row: wide enough to hold it, or looping over it."""
    group = 32 * ceil_div(x.shape[1], 32 * reads)
    if "looped" in entry:
        # Softmax and logsumexp read a partial result for each of 32 SIMD-groups, written or not.
        group = 1024 if x.shape[1] > 4096 or entry.startswith("looped") else 64
    return dispatch(entry, output, buffers, groups=x.shape[0], group=group)


def softmax(x: Array, kind: str = "block_softmax") -> Dispatch:
    out = np.zeros(len(x), x.dtype) if "logsumexp" in kind else np.zeros_like(x)
    return _by_rows(f"{kind}_{x.dtype.name}", x, 1, [x, out, i32(x.shape[1])])


def rms_norm(x: Array, weight: Array, epsilon: float, kind: str = "rms") -> Dispatch:
    buffers: list[Data] = [x, weight, np.zeros_like(x), f32(epsilon), u32(x.shape[1]), u32(1)]
    return _by_rows(kind + x.dtype.name, x, 2, buffers)


def layer_norm(
    x: Array, weight: Array, bias: Array, epsilon: float, kind: str = "layer_norm"
) -> Dispatch:
    buffers: list[Data] = [x, weight, bias, np.zeros_like(x), f32(epsilon), u32(x.shape[1])]
    return _by_rows(kind + x.dtype.name, x, 3, [*buffers, u32(1), u32(1)], reads=8)


def row_reduce(x: Array, operation: str, group: int = 64) -> Dispatch:
    """Reduces each of at least four rows."""
    rows, columns = x.shape
    buffers = [x, np.zeros(rows, x.dtype), u64(columns), i64(rows)]
    entry = f"row_reduce_simple_{operation}{x.dtype.name}"
    return dispatch(entry, 1, buffers, groups=(1, ceil_div(rows, 4)), group=group)


def gemv(matrix: Array, vector: Array, tiles: str, transposed: bool = False) -> Dispatch:
    """`matrix @ vector`, or `vector @ matrix`; `tiles` is as in bm1_bn8_sm1_sn32_tm4_tn4."""
    bm, bn, sm, sn, tm, tn = map(int, re.findall(r"\d+", tiles))
    size = matrix.shape[transposed]
    block = bn * sn * tn if transposed else bm * sm * tm
    buffers = [matrix, vector, UNUSED, np.zeros(size, matrix.dtype), i32(len(vector)), i32(size)]
    buffers += [
        i32(matrix.shape[1]),
        f32(1),
        f32(0),
        i32(1),
        i32(1),
        i64(0),
        i64(0),
        i64(0),
        i32(0),
    ]
    entry = f"gemv{'_t' * transposed}_{matrix.dtype.name}_{tiles}_nc0_axpby0"
    return dispatch(entry, 3, buffers, groups=ceil_div(size, block), group=(32, bn, bm))
