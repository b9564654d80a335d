"""Arithmetic at the values where Metal, SPIR-V and drivers part ways."""

import itertools
import re

import numpy as np
import pytest

from harness import tools
from harness.air import THREAD, buffer, kernel, map_kernel
from harness.arrays import assert_same, bfloat16, exact, random

nan, inf = np.nan, np.inf


def apply(device, result, dtype, expression, *operands):
    """`expression` over (LLVM type, array) operands."""
    source = map_kernel(result, expression, *(type for type, _ in operands))
    arrays = [array for _, array in operands]
    out = np.zeros(len(arrays[0]), dtype)
    return device.run(source, threads=len(out), group=len(out), buffers=[*arrays, out])[len(arrays)]


def pairs(values, dtype):
    return np.array(list(itertools.product(values, repeat=2)), dtype).T


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
@pytest.mark.parametrize("operation", ["sdiv", "srem", "udiv", "urem"])
def test_division_is_defined(operation, bits, device):
    smallest, type = -(2 ** (bits - 1)), f"i{bits}"
    a, b = pairs([smallest, -7, -1, 0, 2, 7], f"int{bits}")
    divisor = np.where((b == 0) | ((a == smallest) & (b == -1) & ("s" in operation)), 1, b)
    if operation.startswith("u"):
        a, divisor = a.view(f"uint{bits}"), divisor.view(f"uint{bits}")
    out = apply(device, type, a.dtype, f"{operation} {type} %a, %b", (type, a), (type, b))
    remainder = np.fmod(a, divisor)
    assert_same(out, remainder if "rem" in operation else (a - remainder) // divisor)


def test_a_test_for_zero_survives_its_division(device):
    expression = "select i1 $(icmp eq i32 %b, 0), i32 77, i32 $(udiv i32 %a, %b)"
    out = apply(
        device, "i32", np.uint32, expression, ("i32", np.uint32([8, 8])), ("i32", np.uint32([0, 2]))
    )
    assert_same(out, [77, 4])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"])
def test_float_to_integer_saturates(dtype, device):
    limits, values = (
        np.iinfo(dtype),
        np.float32([nan, -inf, inf, -1e30, 1e30, -1.9, 1.9, 2**31, 300]),
    )
    type, sign = f"i{limits.bits}", "u" if limits.min == 0 else "s"
    expression = f"call {type} @air.convert.{sign}.{type}.f.f32(float %a)"
    whole = [int(x) for x in np.nan_to_num(values)]
    expected = [min(max(x, limits.min), limits.max) for x in whole]
    assert apply(device, type, dtype, expression, ("float", values)).tolist() == expected


EDGES = [nan, -inf, -3, -2.5, -1, -0.5, -0.0, 0, 0.49999997, 0.5, 1, 1.5, 2, 2.5, 8388609, inf]
UNARY = {
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "rint": np.rint,
    "trunc": np.trunc,
    "floor": np.floor,
    "ceil": np.ceil,
    "fabs": np.abs,
    "sign": lambda x: np.nan_to_num(np.sign(x)),
    "saturate": lambda x: np.fmin(np.fmax(x, 0), 1),
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "exp10": lambda x: 10**x,
    "log10": np.log10,
    **{name: getattr(np, name) for name in ("exp", "exp2", "log", "log2", "sinh", "cosh", "tanh")},
    **{name: getattr(np, name) for name in ("asin", "acos", "atan", "asinh", "acosh", "atanh")},
}


@pytest.mark.parametrize("name", UNARY)
def test_precise_function_at_edges(name, device):
    x = np.float32(EDGES)
    out = apply(device, "float", np.float32, f"call float @air.{name}.f32(float %a)", ("float", x))
    with np.errstate(all="ignore"):
        assert_same(out, UNARY[name](exact(x)), slack=0 if name in ("round", "rint") else 1)


@pytest.mark.parametrize("name", ["exp", "exp2"])
def test_exponential_of_every_half(name, vulkan):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    call = f"call half @air.{name}.f16(half %a)"
    parts = [apply(vulkan, "half", np.float16, call, ("half", part)) for part in np.split(x, 64)]
    out = np.concatenate(parts)
    with np.errstate(all="ignore"):
        expected = UNARY[name](exact(x))
        rounded = expected.astype(np.float16)
        is_near = np.abs(out - expected) <= 0.51 * exact(np.spacing(rounded))
    assert (is_near | (out == rounded) | (np.isnan(out) & np.isnan(x))).all()


@pytest.mark.parametrize(
    ("name", "function", "values"),
    [
        ("pow", np.power, [-3, -2, -0.5, 0, 0.5, 1, 2, 3]),
        ("fmin", np.fmin, [nan, -inf, -1, 2, inf]),
        ("fmax", np.fmax, [nan, -inf, -1, 2, inf]),
        ("fmod", np.fmod, [-7.5, -2, 0.75, 2, 7.5]),
        ("atan2", np.atan2, [-2, -0.0, 0.0, 1]),
    ],
)
def test_function_of_two_at_edges(name, function, values, device):
    a, b = pairs(values, np.float32)
    expression = f"call float @air.{name}.f32(float %a, float %b)"
    with np.errstate(all="ignore"):
        expected = function(exact(a), exact(b))
    assert_same(
        apply(device, "float", np.float32, expression, ("float", a), ("float", b)), expected
    )


def test_fract_stays_below_one(device):
    x = np.float32([-1e-10, -0.25, 3.5])
    out = apply(device, "float", np.float32, "call float @air.fract.f32(float %a)", ("float", x))
    assert_same(out, [1 - 2**-24, 0.75, 0.5], slack=0)


@pytest.mark.parametrize(("type", "dtype"), [("half", np.float16), ("bfloat", bfloat16)])
def test_round_trip_through_a_narrow_float_rounds(type, dtype, device, rng):
    ties = [1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-11, 1 + 3 * 2**-11]
    x = np.float32([*ties, 1e5, 3.4e38, nan, -inf, *rng.uniform(-9, 9, 24)])
    expression = f"fpext {type} $(fptrunc float %a to {type}) to float"
    with np.errstate(over="ignore"):
        expected = x.astype(dtype).astype(np.float32)
    assert_same(apply(device, "float", np.float32, expression, ("float", x)), expected, slack=0)


@pytest.mark.parametrize(("type", "dtype"), [("float", np.float32), ("bfloat", bfloat16)])
def test_product_is_rounded_before_the_sum(type, dtype, device, rng):
    a, b = random(rng, dtype, (2, 32))
    expression = f"fsub {type} $(fmul {type} %a, %b), %c"
    assert_same(apply(device, type, dtype, expression, (type, a), (type, b), (type, a * b)), 0, 0)


def signed(x, bits):
    return (x + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def clamp(x, low, high):
    return min(max(x, low), high)


#: Each intrinsic on Python's integers; n is the width.
INTEGER = {
    "abs.s": lambda n, a: abs(a),
    "popcount": lambda n, a: a.bit_count(),
    "reverse_bits": lambda n, a: int(f"{a:0{n}b}"[::-1], 2),
    "clz": lambda n, a: n - a.bit_length(),
    "ctz": lambda n, a: (a & -a).bit_length() - 1 if a else n,
    "rotate": lambda n, a, b: (a << n | a) << b % n >> n,
    "mul_hi.s": lambda n, a, b: a * b >> n,
    "mul_hi.u": lambda n, a, b: a * b >> n,
    "abs_diff.s": lambda n, a, b: abs(a - b),
    "hadd.s": lambda n, a, b: a + b >> 1,
    "rhadd.u": lambda n, a, b: a + b + 1 >> 1,
    "add_sat.s": lambda n, a, b: clamp(a + b, -(2 ** (n - 1)), 2 ** (n - 1) - 1),
    "sub_sat.u": lambda n, a, b: max(a - b, 0),
    "mad_hi.u": lambda n, a, b, c: (a * b >> n) + c,
    "mad_sat.s": lambda n, a, b, c: clamp(a * b + c, -(2 ** (n - 1)), 2 ** (n - 1) - 1),
    "min3.s": lambda n, a, b, c: min(a, b, c),
    "median3.u": lambda n, a, b, c: sorted([a, b, c])[1],
}


@pytest.mark.parametrize("name", INTEGER)
def test_integer_intrinsic(name, device, rng):
    function = INTEGER[name]
    count = function.__code__.co_argcount - 1
    for bits in (8, 32, 64):
        type, arrays = f"i{bits}", random(rng, f"uint{bits}", (count, 32))
        arrays[:, :16] >>= rng.integers(0, bits, (count, 16)).astype(arrays.dtype)
        arrays[0, :3] = 0, 2 ** (bits - 1), 2**bits - 1
        operands = [f"{type} %{x}" for x in "abc"[:count]] + ["i1 false"] * name.endswith("z")
        expression = f"call {type} @air.{name}.{type}({', '.join(operands)})"
        out = apply(device, type, arrays.dtype, expression, *((type, array) for array in arrays))
        values = arrays.view(f"int{bits}") if name.endswith(".s") else arrays
        assert out.tolist() == [function(bits, *row) % 2**bits for row in values.T.tolist()], type


def test_odd_width_wraps_and_keeps_its_sign(device, rng):
    a = random(rng, np.uint64, 32)
    narrow = "$(trunc i64 %a to i33)"
    expression = f"sext i33 $(sdiv i33 $(mul i33 {narrow}, 5), 3) to i64"
    expected = [int(signed(5 * x, 33) / 3) for x in a.tolist()]
    assert apply(device, "i64", np.int64, expression, ("i64", a)).tolist() == expected


@pytest.mark.parametrize(
    ("format", "dtype"),
    [
        ("unorm4x8", np.uint8),
        ("snorm4x8", np.int8),
        ("unorm2x16", np.uint16),
        ("snorm2x16", np.int16),
    ],
)
def test_pack_and_unpack(format, dtype, device, rng):
    lanes, limits = int(format[5]), np.iinfo(dtype)
    vector, suffix = f"<{lanes} x float>", f"{format}.v{lanes}f32"
    levels = rng.integers(max(limits.min, -limits.max), limits.max, (16, lanes)).astype(dtype)
    x = np.float32((levels + 0.3) / limits.max)
    x[0], levels[0] = 7, limits.max
    words = apply(
        device, "i32", np.uint32, f"call i32 @air.pack.{suffix}({vector} %a)", (vector, x)
    )
    assert_same(words, levels.view(np.uint32).ravel())
    expression = f"call {vector} @air.unpack.{suffix}(i32 %a)"
    out = apply(device, vector, (np.float32, lanes), expression, ("i32", words))
    assert_same(out, levels / limits.max)


@pytest.mark.parametrize("type", ["i16", "<2 x i16>"])
@pytest.mark.parametrize(
    "expression",
    [
        "or T $(lshr T %a, EIGHT), $(shl T %a, EIGHT)",
        "call T @llvm.bswap.SUFFIX(T %a)",
        "call T @llvm.fshl.SUFFIX(T %a, T %a, T EIGHT)",
        "call T @llvm.fshr.SUFFIX(T %a, T %a, T EIGHT)",
        "call T @air.rotate.SUFFIX(T %a, T EIGHT)",
    ],
)
def test_byte_swap_is_an_addition(expression, type, device):
    """Written with an or, NVIDIA's driver gets it wrong."""
    suffix, eight, shape = ("i16", "8", 3) if type == "i16" else ("v2i16", "splat (i16 8)", (3, 2))
    expression = expression.replace("SUFFIX", suffix).replace("EIGHT", eight).replace("T", type)
    source, a = map_kernel(type, expression, type), np.full(shape, 0x12F4, np.uint16)
    assert_same(device.run(source, threads=3, group=3, buffers=[a, 0 * a])[1], 0xF412)
    assert not re.search("BitwiseOr.*i16", tools.air_opt("--lower-air", stdin=source))


def test_loop_bounded_by_a_narrow_maximum(device):
    source = kernel(
        """
        entry:
          %left = sub i16 $(load i16, p1 %in), $(trunc i32 %id to i16)
          %most = call i16 @llvm.smin.i16(i16 %left, i16 4)
          %count = zext i16 $(call i16 @llvm.smax.i16(i16 %most, i16 1)) to i32
          br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          store i16 1, p1 %out[i16, $(add i32 $(mul i32 %id, 4), %i)]
          %next = add i32 %i, 1
          br i1 $(icmp eq i32 %next, %count), label %after, label %loop
        after:
        """,
        buffer("out", 0),
        buffer("in", 1),
        THREAD,
    )
    out = device.run(source, threads=7, buffers=[np.zeros((7, 4), np.uint16), np.uint16([5, 0])])
    assert out[0].sum(1).tolist() == [4, 4, 3, 2, 1, 1, 1]


def test_precise_division_near_the_smallest_floats(device):
    a, b = np.float32([1, 922.6707, 3.3e-20]), np.float32([1.2e-38, 2.192592e-35, 1.7e17])
    quotient = apply(device, "float", np.float32, "fdiv float %a, %b", ("float", a), ("float", b))
    np.testing.assert_allclose(quotient, a / b, rtol=3e-7)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("or i32 undef, 5", 5),
        ("fptosi float 0x4415AF1D80000000 to i32", 2**31 - 1),
        ("add i32 7, $(load i32, p2 getelementptr (i32, p2 @table, i32 9))", 7),
        ("select i1 $(icmp eq i32 $(shl i32 1, 33), 77), i32 5, i32 6", 6),
    ],
)
def test_folding_spreads_no_poison(value, expected, vulkan):
    table = "@table = internal addrspace(2) constant [2 x i32] [i32 1, i32 2]"
    source = kernel(f"store i32 $({value}), p1 %out", buffer("out", 0), prelude=table)
    assert vulkan.run(source, threads=1, buffers=[np.zeros(1, np.uint32)])[0] == expected
