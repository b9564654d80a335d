"""The kernels that are timed, their inputs, and the same work in NumPy, PyTorch and GLSL."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness import mlx
from harness.runner import Array

EPSILON = 1e-5


@dataclass
class Workload:
    """`formula` maps rows of the first input (of each, if there is a twin) to result rows."""

    name: str
    inputs: list[Array]
    dispatch: mlx.Dispatch
    #: The same work in groups of 64, which is all that the peer compiles for.
    narrow: mlx.Dispatch
    formula: Callable[..., Array]
    #: Of the torch module and the inputs as tensors.
    pytorch: Callable[..., Any]
    #: The GLSL twin's result.
    twin: str | None = None


def _matrix(dtype: Any, rows: int, columns: int, seed: int = 0) -> Array:
    values = np.random.default_rng(seed).random((rows, columns), np.float32)
    return np.asarray(2 * values - 1, dtype)


def elementwise(dtype: Any, rows: int) -> Iterator[Workload]:
    x, y = (_matrix(dtype, rows, 16384 // np.dtype(dtype).itemsize, seed) for seed in (0, 1))
    name = x.dtype.name
    table: list[tuple[str, str, list[Array], Any, Any, str]] = [
        ("copy", f"vn_copy{name}{name}", [x], np.positive, lambda t, a: a.clone(), "a[i]"),
        ("add", f"vvn_Add{name}", [x, y], np.add, lambda t, a, b: a + b, "a[i]+b[i]"),
        ("exp", f"vn_Exp{name}{name}", [x], np.exp, lambda t, a: a.exp(), "T(exp(F(a[i])))"),
    ]
    for title, entry, inputs, formula, pytorch, twin in table:
        wide, narrow = (mlx.elementwise(entry, inputs, np.zeros_like(x), n) for n in (256, 64))
        yield Workload(f"{title} {name}", inputs, wide, narrow, formula, pytorch, twin)


def by_rows(dtype: Any, rows: int) -> Iterator[Workload]:
    x = _matrix(dtype, rows * 4 // np.dtype(dtype).itemsize, 4096)
    (weight, bias), name = _matrix(dtype, 2, 4096, 1), x.dtype.name

    def normalized(a: Array) -> Array:
        return np.asarray(a / np.sqrt((a * a).mean(1, keepdims=True) + EPSILON))

    yield Workload(
        f"softmax {name}",
        [x],
        mlx.softmax(x),
        mlx.softmax(x, "looped_softmax").changed(group=64),
        lambda a: np.exp(a) / np.exp(a).sum(1, keepdims=True),
        lambda t, a: a.softmax(1),
    )
    yield Workload(
        f"RMS norm {name}",
        [x, weight],
        mlx.rms_norm(x, weight, EPSILON),
        mlx.rms_norm(x, weight, EPSILON, "rms_looped").changed(group=64),
        lambda a, w: normalized(a) * w,
        lambda t, a, w: t.nn.functional.rms_norm(a, w.shape, w, EPSILON),
    )
    yield Workload(
        f"layer norm {name}",
        [x, weight, bias],
        mlx.layer_norm(x, weight, bias, EPSILON),
        mlx.layer_norm(x, weight, bias, EPSILON, "layer_norm_looped").changed(group=64),
        lambda a, w, b: normalized(a - a.mean(1, keepdims=True)) * w + b,
        lambda t, a, w, b: t.nn.functional.layer_norm(a, w.shape, w, b, EPSILON),
    )
    yield Workload(
        f"row sum {name}",
        [x],
        mlx.row_reduce(x, "sum", 256),
        mlx.row_reduce(x, "sum", 64),
        lambda a: a.sum(1),
        lambda t, a: a.sum(1),
    )
    yield Workload(
        f"gemv {name}",
        [x, weight],
        mlx.gemv(x, weight, "bm8_bn1_sm1_sn32_tm4_tn4"),
        mlx.gemv(x.T, weight, "bm1_bn2_sm8_sn4_tm4_tn4", transposed=True),
        np.matmul,
        lambda t, a, v: a @ v,
    )


FAMILIES = {"elementwise": elementwise, "rows": by_rows}
