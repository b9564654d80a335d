"""Element types, and comparisons that know their precision."""

from typing import Any

import ml_dtypes
import numpy as np

from harness.runner import Array

bfloat16: Any = ml_dtypes.bfloat16
FLOATS = {"float32": np.float32, "float16": np.float16, "bfloat16": bfloat16}
INTEGERS = {
    f"{sign}int{bits}": np.dtype(f"{sign}int{bits}").type
    for sign in ("", "u")
    for bits in (8, 16, 32, 64)
}
#: By MLX's names.
TYPES = {**FLOATS, **INTEGERS, "bool_": np.bool_, "complex64": np.complex64}

#: A few units in the last place, of the larger of the value and 1.
TOLERANCES = {"float32": 2e-5, "complex64": 1e-4, "float16": 3e-3, "bfloat16": 2.4e-2}


def is_float(dtype: Any) -> bool:
    return np.dtype(dtype).name in TOLERANCES


def random(
    rng: np.random.Generator, dtype: Any, shape: Any, low: float = -1, high: float = 1
) -> Array:
    """Floats between the bounds; integers and bools of any value."""
    if np.dtype(dtype).kind == "c":
        parts = rng.uniform(low, high, (2, *np.atleast_1d(shape)))
        return np.asarray(parts[0] + 1j * parts[1], dtype)
    if is_float(dtype):
        return np.asarray(rng.uniform(low, high, shape)).astype(dtype)
    if np.dtype(dtype).kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    limits = np.iinfo(dtype)
    return np.asarray(rng.integers(limits.min, limits.max, shape, dtype, endpoint=True))


def exact(array: Array) -> Array:
    """Floats in double precision; anything else as it is."""
    if not is_float(array.dtype):
        return array
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def assert_same(actual: Array, expected: Any, slack: float = 1, what: object = "") -> None:
    """Integers are equal, and floats within `slack` times their type's tolerance."""
    expected = np.broadcast_to(expected, actual.shape)
    if is_float(actual.dtype):
        tolerance = TOLERANCES[actual.dtype.name] * slack
        with np.errstate(over="ignore"):
            rounded = exact(expected.astype(actual.dtype))
        np.testing.assert_allclose(exact(actual), rounded, tolerance, tolerance, err_msg=str(what))
    else:
        np.testing.assert_array_equal(actual, expected.astype(actual.dtype), err_msg=str(what))


def packed(*fields: Any) -> Array:
    """NumPy scalars and arrays as the bytes of a C struct."""
    data = b""
    for field in map(np.asarray, fields):
        data += bytes(-len(data) % field.itemsize) + field.tobytes()
    return np.frombuffer(data + bytes(-len(data) % 16), np.uint8)
