"""The metal crate's sum, and ministark's and lambdaworks' fields, against Python's integers."""

import random
from dataclasses import dataclass

import numpy as np
import pytest

from harness import corpus

COUNT = 37


@dataclass
class Field:
    """A prime field whose elements are stored in Montgomery form."""

    prime: int
    limbs: int
    high_limb_first: bool = False

    @property
    def name(self):
        return f"p{self.prime}_fp"

    def elements(self, seed, count=COUNT):
        source = random.Random(seed)
        return [1, self.prime - 1, *(source.randrange(1, self.prime) for _ in range(count - 2))]

    def store(self, values):
        forms = [(value << 64 * self.limbs) % self.prime for value in values]
        limbs = [[form >> 64 * limb & 2**64 - 1 for limb in range(self.limbs)] for form in forms]
        return np.array(limbs, np.uint64)[:, :: -1 if self.high_limb_first else 1]

    def assert_holds(self, stored, values):
        assert stored.tolist() == self.store(values).tolist()


GOLDILOCKS = Field(2**64 - 2**32 + 1, 1)
STARK = Field(2**251 + 17 * 2**192 + 1, 4)
fields = pytest.mark.parametrize("field", [GOLDILOCKS, STARK], ids=["64-bit", "256-bit"])


def ministark(run, entry, *buffers, threads=COUNT, **constants):
    job = {"buffers": buffers, "threads": threads, "group": 16, "constants": constants}
    return run(corpus.library("ministark"), entry=entry, **job)[0]


def test_sum(run):
    data = np.arange(1000, dtype=np.uint32) ** 2
    result = run(
        corpus.library("metal/compute"), threads=1000, group=64, buffers=[data, np.uint32(7)]
    )
    assert result[1] == 7 + data.sum()


@fields
@pytest.mark.parametrize("operation", ["add", "mul"])
def test_sum_and_product(operation, field, run):
    a, b = field.elements(1), field.elements(2)
    entry = f"{operation}_into_LHS_{field.name}_RHS_{field.name}"
    buffers = field.store([0] * COUNT), field.store(a), field.store(b), np.uint32(5)
    pairs = zip(a, b[5:] + b[:5], strict=True)
    expected = [x + y if operation == "add" else x * y for x, y in pairs]
    field.assert_holds(ministark(run, entry, *buffers, N=COUNT), expected)


@fields
def test_power(field, run):
    a = field.elements(3)
    out = ministark(run, f"exp_in_place_{field.name}", field.store(a), np.uint32(1001))
    field.assert_holds(out, [pow(x, 1001, field.prime) for x in a])


def test_inverse(run):
    a = GOLDILOCKS.elements(4)
    out = ministark(run, f"inverse_in_place_{GOLDILOCKS.name}", GOLDILOCKS.store(a))
    GOLDILOCKS.assert_holds(out, [pow(x, -1, GOLDILOCKS.prime) for x in a])


def test_cubic_extension_product(run):
    field, name = GOLDILOCKS, f"p{GOLDILOCKS.prime}_fq3"
    a, b = field.elements(5, 3 * COUNT), field.elements(6, 3 * COUNT)
    entry = f"mul_assign_LHS_{name}_RHS_{name}"
    out = ministark(run, entry, field.store(a), field.store(b), np.uint32(0), N=COUNT)
    expected = []
    for start in range(0, 3 * COUNT, 3):
        x, y = (np.array(values[start : start + 3], object) for values in (a, b))
        c0, c1, c2, c3, c4 = np.convolve(x, y)
        expected += [c0 + 2 * c3, c1 + 2 * c4, c2]
    field.assert_holds(out, expected)


def butterflies(values, twiddles):
    """One stage of an FFT, with a box to each twiddle."""
    boxes = np.array(values, object).reshape(len(twiddles), 2, -1)
    products = boxes[:, 1] * np.array(twiddles, object)[:, None]
    return np.stack([boxes[:, 0] + products, boxes[:, 0] - products], 1).ravel().tolist()


@fields
def test_fft_stage(field, run):
    values, twiddles = field.elements(7, 64), field.elements(8, 4)
    buffers = field.store(values), field.store(twiddles)
    out = ministark(run, f"fft_single_{field.name}", *buffers, threads=32, N=64, NUM_BOXES=4)
    field.assert_holds(out, butterflies(values, twiddles))


def test_lambdaworks_fft_stage(run):
    field = Field(STARK.prime, 4, high_limb_first=True)
    values, twiddles = field.elements(9, 64), field.elements(10, 4)
    job = {"groups": 4, "group": 8, "buffers": [field.store(values), field.store(twiddles)]}
    out = run(corpus.library("lambdaworks"), entry="radix2_dit_butterfly_stark256", **job)[0]
    field.assert_holds(out, butterflies(values, twiddles))
