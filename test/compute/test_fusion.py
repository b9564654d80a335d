"""Fusion of kernels from AIR: under guards, by address, and across stores to other buffers."""

import re

import numpy as np
import pytest

from harness import air, mlx, synthetic, tools
from harness.air import THREAD, buffer, kernel

GUARD, ADDRESSES = "--guard-bounds", "--buffers=addresses"
SAFETY = {"plain": [], "guarded": [GUARD], "addresses": [ADDRESSES], "both": [GUARD, ADDRESSES]}
each_safety = pytest.mark.parametrize("flags", SAFETY.values(), ids=SAFETY)


def count(source, what, *flags):
    """The loads or stores of four words."""
    printed = tools.air_opt(*flags, "--lower-air", "--fuse-wide-loads", stdin=source)
    memory = "PhysicalStorageBuffer" if ADDRESSES in flags else "StorageBuffer"
    return len(re.findall(rf'spirv.{what} "{memory}".* : vector<4xi32>', printed))


@each_safety
def test_a_record_is_five_loads(flags, vulkan, rng):
    source = synthetic.record_loop()
    assert count(source, "Load", *flags) == 5
    # Under the guard, the fourth record is cut short and the rest are missing.
    words = rng.integers(0, 2**32, 66 if GUARD in flags else 160, np.uint32)
    buffers = [np.zeros(8, np.uint32), words, np.uint32([1, 7])]
    sums = vulkan.run(source, *flags, threads=8, buffers=buffers)[0]
    assert (
        sums.tolist()
        == np.pad(words, (0, 160 - len(words))).reshape(8, 20).sum(1, np.uint32).tolist()
    )


def rows(width="%width"):
    """`out[i] = in[i] + 1` for four words of a row, each stored before the next is loaded."""
    body = f"%width = load i32, p2 %size\n%first = mul i32 %id, {width}\n"
    for n in range(4):
        body += f"""%i{n} = zext i32 $(add i32 %first, {n}) to i64
          %x{n} = load i32, p1 $(getelementptr i32, p1 %in, i64 %i{n})
          store i32 $(add i32 %x{n}, 1), p1 $(getelementptr i32, p1 %out, i64 %i{n})\n"""
    size = buffer("size", 2, space=2, reference=True)
    return kernel(body, buffer("in", 0, access="read"), buffer("out", 1), size, THREAD)


@each_safety
@pytest.mark.parametrize("width", [4, 5, 8])
def test_rows_of_any_width(flags, width, vulkan):
    source = air.without_aliases(rows())
    assert (count(source, "Load", *flags), count(source, "Store", *flags)) == (1, 1)
    given = np.arange(100, 100 + 3 * width, dtype=np.uint32)
    expected = np.where(np.arange(3 * width) % width < 4, given + 1, 0)
    # Under the guard, the last row's output ends after its second word.
    size = 2 * width + 2 if GUARD in flags else 3 * width
    buffers = [given, np.zeros(size, np.uint32), np.uint32(width)]
    assert (
        vulkan.run(source, *flags, threads=3, buffers=buffers)[1].tolist()
        == expected[:size].tolist()
    )


@each_safety
def test_loads_do_not_cross_stores_without_the_promise(flags):
    assert count(rows(), "Load", *flags) == 0


def test_a_sliding_window_gets_no_test():
    assert count(air.without_aliases(rows(width="1")), "Load") == 0
    assert count(air.without_aliases(rows(width="1")), "Load", "--wide-alignment=test") == 1
    assert count(air.without_aliases(rows()), "Load", "--wide-alignment=prove") == 0


def test_an_index_that_wraps_stays_apart(vulkan):
    """Eight bits wrap after two of the words, at an address that is aligned."""
    body = "%first = load i8, p2 %start\n%from = getelementptr i32, p1 %in, i64 2\n"
    for n in range(4):
        body += f"""%i{n} = zext i8 $(add i8 %first, {n}) to i64
          %x{n} = load i32, p1 $(getelementptr i32, p1 %from, i64 %i{n})\n"""
    body += "\n".join(f"store i32 %x{n}, p1 %out[i32, {n}]" for n in range(4))
    start = buffer("start", 2, "uchar", space=2, reference=True)
    source = kernel(body, buffer("in", 0, access="read"), buffer("out", 1), start)
    flags = ADDRESSES, "--wide-alignment=test"
    assert count(source, "Load", *flags) == 1
    for first, expected in ((2, [4, 5, 6, 7]), (254, [256, 257, 2, 3])):
        buffers = [np.arange(300, dtype=np.uint32), np.zeros(4, np.uint32), np.uint8([first] * 4)]
        assert vulkan.run(source, *flags, threads=1, buffers=buffers)[1].tolist() == expected


@each_safety
@pytest.mark.parametrize("stride", [0, 1, 3])
def test_a_stride_of_one_is_a_run(flags, stride, vulkan):
    body = "%stride = load i32, p2 %size\n%sum0 = add i32 0, 0\n"
    for n in range(4):
        body += f"""%i{n} = mul i32 $(add i32 $(shl i32 %id, 2), {n}), %stride
          %sum{n + 1} = add i32 $(mul i32 %sum{n}, 100), $(load i32, p1 %in[i32, %i{n}])\n"""
    size = buffer("size", 2, space=2, reference=True)
    inputs = buffer("in", 0, access="read"), buffer("out", 1), size, THREAD
    source = kernel(body + "store i32 %sum4, p1 %out[i32, %id]", *inputs)
    assert count(source, "Load", *flags) == 1
    buffers = [np.arange(1, 25, dtype=np.uint32), np.zeros(2, np.uint32), np.uint32(stride)]
    expected = (np.arange(8).reshape(2, 4) * stride + 1) @ [10**6, 10**4, 100, 1]
    assert vulkan.run(source, *flags, threads=2, buffers=buffers)[1].tolist() == expected.tolist()


def test_a_loop_tests_alignment_once(vulkan):
    body = """
    entry:
      %start = load i32, p2 %size
      br label %loop
    loop:
      %i = phi i32 [%start, %entry], [%next, %loop]
      %sum0 = phi i32 [0, %entry], [%sum4, %loop]
    """
    for n in range(4):
        body += f"%sum{n + 1} = add i32 %sum{n}, $(load i32, p1 %in[i32, $(add i32 %i, {n})])\n"
    body += """%next = add i32 %i, 8
      br i1 $(icmp ult i32 %next, 24), label %loop, label %done
    done:
      store i32 %sum4, p1 %out"""
    size = buffer("size", 2, space=2, reference=True)
    source = air.kernel(body, buffer("in", 0, access="read"), buffer("out", 1), size)
    before, inside = tools.air_opt("--lower-air", "--fuse-wide-loads", stdin=source).split(
        "mlir.loop"
    )
    assert "BitwiseAnd" in before and "BitwiseAnd" not in inside and "vector<4xi32>" in inside
    for start in (0, 3):
        buffers = [np.arange(32, dtype=np.uint32), np.zeros(1, np.uint32), np.uint32(start)]
        expected = sum(first + n for first in range(start, 24, 8) for n in range(4))
        assert vulkan.run(source, threads=1, buffers=buffers)[1][0] == expected


@pytest.mark.usefixtures("recent_driver")
@pytest.mark.parametrize("width", [64, 70])
@pytest.mark.parametrize("name", ["exp", "softmax", "rms", "layer_norm"])
def test_mlx_kernels_stay_right_in_place(name, width, vulkan, rng):
    x = rng.uniform(-1, 1, (3, width)).astype(np.float32)
    weight, bias = rng.uniform(-1, 1, (2, width)).astype(np.float32)
    centred = x - x.mean(1, keepdims=True)
    dispatch, expected = {
        "exp": (mlx.elementwise("vn_Expfloat32float32", [x], x), np.exp(x)),
        "softmax": (mlx.softmax(x), np.exp(x) / np.exp(x).sum(1, keepdims=True)),
        "rms": (mlx.rms_norm(x, weight, 0), x / np.sqrt((x * x).mean(1, keepdims=True)) * weight),
        "layer_norm": (
            mlx.layer_norm(x, weight, bias, 0),
            centred / x.std(1)[:, None] * weight + bias,
        ),
    }[name]
    buffers = [*dispatch.job["buffers"]]
    buffers[dispatch.output] = "@0"
    flags = [] if tools.NATIVE else ["--subgroup-size=8"]
    result = dispatch.changed(buffers=buffers).run(vulkan, *flags)
    np.testing.assert_allclose(result[0], expected, atol=1e-5)


def gather(places):
    """Stores `in` at each place, an i64 computed from `%id` and the host's `%n`."""
    body = "%n = load i32, p2 %size\n"
    for k, place in enumerate(places):
        body += f"%i{k} = {place}\n%x{k} = load i32, p1 $(getelementptr i32, p1 %in, i64 %i{k})\n"
    body += "".join(f"store i32 %x{k}, p1 %out[i32, {k}]\n" for k in range(len(places)))
    size = buffer("size", 2, space=2, reference=True)
    return kernel(body, buffer("in", 0, access="read"), buffer("out", 1), size, THREAD)


STRIDED = [f"$(mul i32 $(add i32 $(shl i32 %id, 2), {k}), %n)" for k in range(4)]
#: The last place is the second only if the stride is 1, or if the index does not wrap.
TWINS = {
    "stride": (
        [f"sext i32 {each} to i64" for each in [*STRIDED, f"$(mul i32 {STRIDED[1]}, %n)"]],
        {1: [0, 1, 2, 3, 1], 3: [0, 3, 6, 9, 9]},
    ),
    "wrap": (
        [f"zext i8 $(add i8 $(trunc i32 %n to i8), {k}) to i64" for k in range(4)]
        + ["add i64 $(zext i8 $(trunc i32 %n to i8) to i64), 1"],
        {4: [4, 5, 6, 7, 5], 255: [255, 0, 1, 2, 256]},
    ),
}


@each_safety
@pytest.mark.parametrize(("places", "expected"), TWINS.values(), ids=TWINS)
def test_loads_that_only_may_be_twins(flags, places, expected, vulkan):
    for n, values in expected.items():
        buffers = [np.arange(300, dtype=np.uint32), np.zeros(5, np.uint32), np.uint32(n)]
        assert vulkan.run(gather(places), *flags, threads=1, buffers=buffers)[1].tolist() == values
