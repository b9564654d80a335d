"""MLX's unary, binary, ternary, copy, arange and random-bits kernels, against NumPy."""

import math
import re
import zlib

import ml_dtypes
import numpy as np
import pytest

from harness import corpus, mlx, tools
from harness.arrays import TYPES, assert_same, exact, is_float, random

#: No multiple of the group, nor of the elements that a thread takes.
SIZE = 203
TYPE = "|".join(TYPES)
BACKENDS = ["cpu", *tools.STRATEGIES]
erf = np.vectorize(math.erf)


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture
def kernels(backend, full):
    """The kernels that match a pattern, with its groups. Unless --full, backends share them out."""

    def select(pattern):
        found = [re.fullmatch(pattern, name) for name in corpus.entries(corpus.library("mlx"))]
        found = [(match[0], *match.groups()) for match in found if match]
        assert found
        start = (zlib.crc32(pattern.encode()) + BACKENDS.index(backend)) % len(BACKENDS)
        return found if full else found[start % len(found) :: 2 * len(BACKENDS)]

    return select


@pytest.fixture
def launch(backend, cpu, vulkan):
    if backend == "cpu":
        return lambda dispatch: dispatch.run(cpu)
    return lambda dispatch: dispatch.run(vulkan, f"--buffers={backend}")


def inverse_erf(y):
    low, high = np.full_like(y, -3), np.full_like(y, 3)
    for _ in range(40):
        middle = (low + high) / 2
        low, high = np.where(erf(middle) < y, (middle, high), (low, middle))
    return low


def keeping_integers(function):
    return lambda x: function(x) if x.dtype.kind in "fc" else x


def as_integers(x):
    return x.astype(np.int32) if x.dtype == bool else x


#: Each operation, and the bounds of its floating-point inputs.
UNARY = {
    "Abs": (np.abs, -9, 9),
    "ArcCos": (np.arccos, -0.9, 0.9),
    "ArcCosh": (np.arccosh, 1.1, 50),
    "ArcSin": (np.arcsin, -0.9, 0.9),
    "ArcSinh": (np.arcsinh, -50, 50),
    "ArcTan": (np.arctan, -9, 9),
    "ArcTanh": (np.arctanh, -0.95, 0.95),
    "BitwiseInvert": (np.invert, 0, 0),
    "Ceil": (keeping_integers(np.ceil), -9, 9),
    "Conjugate": (np.conj, -9, 9),
    "Cos": (np.cos, -3, 3),
    "Cosh": (np.cosh, -5, 5),
    "Erf": (erf, -3, 3),
    "ErfInv": (inverse_erf, -0.95, 0.95),
    "Exp": (np.exp, -5, 5),
    "Expm1": (np.expm1, -3, 3),
    "Floor": (keeping_integers(np.floor), -9, 9),
    "Imag": (np.imag, -9, 9),
    "Log": (np.log, 0.01, 99),
    "Log10": (np.log10, 0.01, 99),
    "Log1p": (np.log1p, -0.6, 9),
    "Log2": (np.log2, 0.01, 99),
    "LogicalNot": (np.logical_not, 0, 0),
    "Negative": (lambda x: -as_integers(x), -9, 9),
    "Real": (np.real, -9, 9),
    "Round": (np.rint, -99, 99),
    "Rsqrt": (lambda x: 1 / np.sqrt(x), 0.1, 9),
    "Sigmoid": (lambda x: 1 / (1 + np.exp(-x)), -9, 9),
    "Sign": (lambda x: np.sign(as_integers(x)), -9, 9),
    "Sin": (np.sin, -3, 3),
    "Sinh": (np.sinh, -5, 5),
    "Sqrt": (np.sqrt, 0.1, 9),
    "Square": (np.square, -9, 9),
    "Tan": (np.tan, -1.3, 1.3),
    "Tanh": (np.tanh, -1.3, 1.3),
    "ToFP8": (lambda x: x.astype(ml_dtypes.float8_e4m3fn).view(np.uint8), -400, 400),
    "FromFP8": (lambda x: x.view(ml_dtypes.float8_e4m3fn).astype(float), 0, 0),
}


@pytest.mark.parametrize("operation", UNARY)
def test_unary(operation, kernels, launch, rng):
    function, low, high = UNARY[operation]
    for name, source, result in kernels(f"vn?_{operation}({TYPE})({TYPE})"):
        x = random(rng, TYPES[source], SIZE, low, high)
        if operation == "FromFP8":
            x[x & 0x7F == 0x7F] = 0  # MLX does not decode NaN.
        out = launch(mlx.elementwise(name, [x], np.zeros(SIZE, TYPES[result])))[1]
        assert_same(out, function(exact(x)), what=name)


def divide(x, y):
    if x.dtype.kind in "fc":
        return x / y
    with np.errstate(over="ignore"):
        return (x - np.fmod(x, y)) // y


def floor_divide(x, y, dtype):
    if x.dtype.kind == "c":
        return x / y
    return np.floor(exact((x / y).astype(dtype))) if is_float(dtype) else x // y


def remainder(x, y):
    return x.real % y.real + 1j * (x.imag % y.imag) if x.dtype.kind == "c" else x % y


def log_add_exp(x, y):
    high, low = np.maximum(x, y), np.minimum(x, y)
    return high + np.log1p(np.exp(low - high))


COMPARISONS = {
    "Equal": np.equal,
    "NaNEqual": lambda x, y: (x == y) | (np.isnan(x) & np.isnan(y)),
    "NotEqual": np.not_equal,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
    "Less": np.less,
    "LessEqual": np.less_equal,
}
BINARY = {
    **COMPARISONS,
    "Add": np.add,
    "Subtract": np.subtract,
    "Multiply": np.multiply,
    "Divide": divide,
    "FloorDivide": floor_divide,
    "Remainder": remainder,
    "Power": np.power,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "ArcTan2": np.arctan2,
    "LogAddExp": log_add_exp,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
    "LeftShift": np.left_shift,
    "RightShift": np.right_shift,
}


def operands(operation, dtype, rng):
    x, y = random(rng, dtype, SIZE, -3, 3), random(rng, dtype, SIZE, -3, 3)
    if operation in COMPARISONS:
        y[::3] = x[::3]
    if operation in (*COMPARISONS, "Maximum", "Minimum") and x.dtype.kind not in "iubc":
        x[::7], y[::5] = np.nan, np.nan
    if operation in ("Divide", "FloorDivide", "Remainder", "DivMod"):
        if x.dtype.kind in "iu":
            y >>= rng.integers(0, 8 * y.itemsize - 2, SIZE).astype(dtype)
        # A complex remainder divides the real and the imaginary parts apart.
        y[np.abs(exact(y)) < 0.05] = 1 + 1j if x.dtype.kind == "c" else 1
    if operation.endswith("Shift"):
        y = rng.integers(0, 8 * y.itemsize, SIZE).astype(dtype)
    if operation == "Power" and x.dtype.kind != "c":
        # A negative base has a real power where the exponent is whole.
        y = np.where(exact(x) < 0, np.rint(exact(y)), exact(y)) if is_float(dtype) else y % 7
    return x, y.astype(dtype)


@pytest.mark.parametrize("operation", BINARY)
def test_binary(operation, kernels, launch, rng):
    for name, element in kernels(f"vvn?_{operation}({TYPE})"):
        dtype = TYPES[element]
        x, y = operands(operation, dtype, rng)
        out = np.zeros(SIZE, bool if operation in COMPARISONS else dtype)
        dispatch = mlx.elementwise(name, [x, y], out)
        precision = [dtype] if operation == "FloorDivide" else []
        expected = BINARY[operation](as_integers(exact(x)), as_integers(exact(y)), *precision)
        assert_same(launch(dispatch)[2], expected, what=name)


def test_two_results(kernels, launch, rng):
    for name, element in kernels(f"vv_DivMod({TYPE})"):
        x, y = operands("DivMod", TYPES[element], rng)
        buffers = [x, y, np.zeros_like(x), np.zeros_like(x), np.uint32(SIZE)]
        result = launch(mlx.dispatch(name, 2, buffers, threads=SIZE, group=64))
        x, y = as_integers(exact(x)), as_integers(exact(y))
        assert_same(result[2], floor_divide(x, y, TYPES[element]), what=name)
        assert_same(result[3], remainder(x, y), what=name)


def test_select(kernels, launch, rng):
    for name, element in kernels(f"vn?_Select({TYPE})"):
        condition, x, y = (random(rng, each, SIZE) for each in (bool, *[TYPES[element]] * 2))
        out = launch(mlx.elementwise(name, [condition, x, y], np.zeros_like(x)))[3]
        assert_same(out, np.where(condition, x, y), slack=0, what=name)


@pytest.mark.parametrize("source", TYPES)
def test_copy(source, kernels, launch, rng):
    for name, result in kernels(f"vn?_copy{source}({TYPE})"):
        x = random(rng, TYPES[source], SIZE, 0 if "uint" in result else -120, 120)
        x[::9] = 0
        out = launch(mlx.elementwise(name, [x], np.zeros(SIZE, TYPES[result])))[1]
        # Wide integers reach bfloat through float, and may round twice.
        slack = 0.4 if result == "bfloat16" and x.dtype.kind in "iu" else 0
        assert_same(
            out, exact(x) if result in ("complex64", "bool_") else exact(x).real, slack, name
        )


def test_strided_copy(kernels, launch, rng):
    for name, element in kernels(rf"g3_copy({TYPE})\1"):
        x = random(rng, TYPES[element], (7, 5, 11))
        view = x.transpose(2, 0, 1)
        strides = np.array(view.strides, np.int64) // x.itemsize
        buffers = [x, np.zeros(view.shape, x.dtype), None, strides]
        dispatch = mlx.dispatch(name, 1, buffers, threads=view.shape[::-1], group=(4, 2, 4))
        assert_same(launch(dispatch)[1], view, slack=0, what=name)


def test_arange(kernels, launch):
    for name, element in kernels(f"arange({TYPE})"):
        dtype = TYPES[element]
        buffers = [dtype(5), dtype(3), np.zeros(SIZE, dtype)]
        out = launch(mlx.dispatch(name, 2, buffers, threads=SIZE, group=64))[2]
        assert_same(out, 5 + 3 * np.arange(SIZE), what=name)


def threefry(key, x, y):
    keys = [*key, key[0] ^ key[1] ^ np.uint32(0x1BD11BDA)]
    x, y = x + keys[0], y + keys[1]
    for step in range(1, 6):
        for bits in (13, 15, 26, 6) if step % 2 else (17, 29, 16, 24):
            x = x + y
            y = (y << bits | y >> 32 - bits) ^ x
        x, y = x + keys[step % 3], y + keys[(step + 1) % 3] + np.uint32(step)
    return x, y


def test_threefry_is_the_published_one():
    zero = np.zeros(1, np.uint32)
    assert np.concatenate(threefry(zero.repeat(2), zero, zero)).tolist() == [0x6B200159, 0x99BA4EFE]


@pytest.mark.parametrize("name", ["rbitsc", "rbits"])
@pytest.mark.parametrize("length", [200, 203, 197])
def test_random_bits(name, length, launch, rng):
    keys = random(rng, np.uint32, (3, 2))
    words = mlx.ceil_div(length, 4)
    half, odd = mlx.ceil_div(words, 2), words % 2
    buffers = [keys, np.zeros((3, length), np.uint8), np.bool_(odd), np.uint64(length)]
    if name == "rbits":
        buffers += [np.int32(2), np.int32([3, 2]), np.int64([2, 1])]
    out = launch(mlx.dispatch(name, 1, buffers, threads=(3, half), group=(2, 16)))[1]
    counters = np.arange(2 * half, dtype=np.uint32)
    counters[words:] = 0
    for key, row in zip(keys, out, strict=True):
        bits = np.concatenate(threefry(key, *counters.reshape(2, half)))
        assert_same(row, bits.view(np.uint8)[:length])
