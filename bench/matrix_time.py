"""Device time of matrix products and attention: on tensor cores, lane by lane, and in PyTorch.

Meant for a GPU: set AIR_TEST_DEVICE=native. Every result is checked. Options that are not listed
here go to air-run.
"""

import argparse
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench import measure
from bench.run_time import TIME, pytorch_milliseconds, quotient
from harness import matrices, tools
from harness.arrays import FLOATS, TOLERANCES, exact, random
from harness.mlx import Dispatch
from harness.runner import Array, Runner

SHUFFLES = ["--cooperative-matrices=false", "--disable-pattern=matrix-loads"]
#: The rows of a result that are checked.
ROWS = np.s_[..., ::61, :]


@dataclass
class Product:
    name: str
    dispatch: Dispatch
    operations: int
    expected: Array
    #: PyTorch's function, of its module and these inputs as tensors.
    pytorch: Callable[..., Any]
    inputs: Sequence[Array]
    flags: Sequence[str] = ()


def gemms(size: int, rng: np.random.Generator) -> Iterator[Product]:
    for name, dtype in FLOATS.items():
        a, b = (random(rng, dtype, (size, size)) for _ in range(2))
        kernels = {
            f"steel GEMM {name}, {tiles}": matrices.gemm(a, b, tiles)
            for tiles in ("bm64_bn64_bk16_wm1_wn2", "bm64_bn64_bk16_wm2_wn2")
        }
        if name == "float16":
            tiles = "bm64_bn32_bk32_wm2_wn2"
            kernels[f"steel GEMM {name}, nt {tiles}"] = matrices.gemm(a, b, tiles, "nt")
            for tiles in ("bm64_bn128_bk256_wm2_wn4", "bm128_bn128_bk512_wm4_wn4"):
                kernels[f"matmul2d, MLX {tiles}"] = matrices.gemm(a, b, tiles, tensors=True)
            kernels["matmul2d, PyTorch 64x64"] = matrices.torch_matmul(a, b)
            kernels["matmul2d, PyTorch 64x256"] = matrices.torch_wide_matmul(a, b)
        expected = exact(a[ROWS]) @ exact(b)
        for title, dispatch in kernels.items():
            yield Product(title, dispatch, 2 * size**3, expected, lambda t, x, y: x @ y, [a, b])


def others(size: int, rng: np.random.Generator) -> Iterator[Product]:
    x, levels = random(rng, np.float16, (size, size)), rng.integers(0, 16, (size, size), np.uint8)
    scales, biases = random(rng, np.float16, (2, size, size // 64), -0.1, 0.1)
    weights = matrices.dequantized(levels, scales, biases)
    yield Product(
        "qmm, 4 bits",
        matrices.qmm(x, levels, scales, biases),
        2 * size**3,
        exact(x[ROWS]) @ weights.T,
        lambda t, a, w: a @ w.T,
        [x, weights.astype(np.float16)],
    )
    for features in (64, 128):
        q, k, v = (random(rng, np.float16, (size // 256 + 1, size, features)) for _ in range(3))
        expected = matrices.attended(q[ROWS], k, v)
        for flags in ([], ["--matrix-operands=half"]):
            yield Product(
                " ".join([f"attention, {features} features", *flags]),
                matrices.attention(q, k, v),
                4 * q.size * size,
                expected,
                lambda t, *all: t.nn.functional.scaled_dot_product_attention(
                    *(each[None] for each in all)
                ),
                [q, k, v],
                flags,
            )


def row(runner: Runner, product: Product, options: Sequence[str], compares: bool) -> list[object]:
    def rate(milliseconds: object) -> object:
        return quotient(product.operations / 1e9, milliseconds) or milliseconds

    def ours(*flags: str) -> object:
        dispatch = product.dispatch.changed(expect=None, only=product.dispatch.output)
        result = dispatch.run(runner, TIME, *options, *flags)
        if result.status != "ok":
            return f"{result.status}: {result.message[:80]!r}"
        actual = result[dispatch.output][ROWS]
        error = np.abs(exact(actual) - product.expected).max() / np.abs(product.expected).max()
        is_right = error < 2 * TOLERANCES[actual.dtype.name]
        return rate(statistics.median(result.times_ms)) if is_right else "wrong"

    own, shuffles = ours(*product.flags), ours(*SHUFFLES) if compares else None
    pytorch = rate(pytorch_milliseconds(product.pytorch, product.inputs)) if compares else None
    return [product.name, own, shuffles, quotient(own, shuffles), pytorch, quotient(own, pytorch)]


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/bench matrix_time", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--match", default="", metavar="REGEX", help="only names that hold this")
    parser.add_argument("--alone", action="store_true", help="time neither shuffles nor PyTorch")
    arguments, options = parser.parse_known_args()
    size, rng = 4096 if tools.NATIVE else 64, np.random.default_rng(0)
    header = ["Kernel", "TFLOP/s", "By shuffles", "Times faster", "PyTorch", "Share of PyTorch"]
    with Runner(validate=False) as runner:
        rows = (
            row(runner, product, options, not arguments.alone)
            for family in (gemms, others)
            for product in family(size, rng)
            if re.search(arguments.match, product.name)
        )
        measure.print_table(header, rows)


if __name__ == "__main__":
    main()
