"""PyTorch's special functions, which are recursive, against SciPy."""

import numpy as np
import pytest
from scipy import special

from harness import corpus

# Both sides of zero and of each change of method, and no poles.
POSITIVE = np.r_[1e-4, 0.3, 0.5, 1.5, 2.5, 4.9, 5.1, 7.25, 11.9, 12.1, 19.75, 30.5].astype("f4")
BOTH = np.r_[-POSITIVE[1:], POSITIVE]


def apply(device, kernel, *inputs):
    buffers = [np.zeros_like(inputs[0]), *inputs]
    job = {"entry": kernel, "buffers": buffers, "threads": len(inputs[0]), "group": 8}
    return device.run(corpus.library("torch/kernels-0"), **job)[0]


@pytest.mark.parametrize(
    ("name", "expected", "x"),
    [
        ("lgamma", special.gammaln, BOTH),
        ("bessel_j1_forward", special.j1, BOTH),
        ("bessel_y1_forward", special.y1, POSITIVE),
    ],
)
def test_unary(device, name, expected, x):
    result = apply(device, f"{name}_dense_scalar_float_float", x)
    np.testing.assert_allclose(result, expected(x.astype("f8")), rtol=2e-5, atol=2e-5)


@pytest.mark.parametrize(
    ("name", "expected"), [("igamma", special.gammainc), ("igammac", special.gammaincc)]
)
def test_incomplete_gamma(device, name, expected):
    a, x = (grid.ravel() for grid in np.meshgrid(POSITIVE[1:], POSITIVE[1:]))
    result = apply(device, f"{name}_dense_float_float", a, x)
    np.testing.assert_allclose(result, expected(a.astype("f8"), x.astype("f8")), atol=1e-4)


@pytest.mark.parametrize("order", [1, 3, 13])
def test_polygamma(device, order):
    """It takes the factorial of the order from `gamma`, which past 12 asks `log_gamma`."""
    x = BOTH[np.abs(BOTH) > 0.1]
    result = apply(device, "polygamma_dense_float_float_int", x, np.int32(order))
    # SciPy has no values left of zero, where the series starts with these terms.
    steps = np.arange(40)
    terms = (x.astype("f8")[:, None] + steps) ** -(order + 1.0)
    expected = special.polygamma(order, x + 40.0) + special.factorial(order) * terms.sum(axis=1)
    np.testing.assert_allclose(result, expected, rtol=2e-4)
