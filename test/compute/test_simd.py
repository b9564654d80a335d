"""SIMD-group and quad operations, matrices and async copies, with known results."""

import numpy as np
import pytest

from harness import tools
from harness.air import THREAD, buffer, kernel, map_kernel
from harness.arrays import assert_same, exact, random

OUT, IN = buffer("out", 0), buffer("in", 1, access="read")


def shifted(by):
    """Lanes whose source is out of range keep their own value."""

    def shift(x):
        source = np.arange(len(x)) + by
        return x[np.where((source >= 0) & (source < len(x)), source, source - by)]

    return shift


#: The operands after the value, and the result for the lanes of one group.
OPERATIONS = {
    "sum": ("", lambda x: x.sum(0)),
    "min": ("", lambda x: x.min(0)),
    "max": ("", lambda x: x.max(0)),
    "product": ("", lambda x: x.prod(0)),
    "prefix_inclusive_sum": ("", lambda x: x.cumsum(0)),
    "prefix_exclusive_sum": ("", lambda x: x.cumsum(0) - x),
    "prefix_inclusive_product": ("", lambda x: x.cumprod(0)),
    "prefix_exclusive_product": ("", lambda x: np.concatenate([x[:1] ** 0, x.cumprod(0)[:-1]])),
    "broadcast_first": ("", lambda x: x[0]),
    "broadcast": (", i16 3", lambda x: x[3]),
    "shuffle_xor": (", i16 3", lambda x: x[np.arange(len(x)) ^ 3]),
    "shuffle_up": (", i16 3", shifted(-3)),
    "shuffle_down": (", i16 3", shifted(3)),
    "shuffle_rotate_up": (", i16 3", lambda x: np.roll(x, 3, 0)),
    "shuffle_rotate_down": (", i16 3", lambda x: np.roll(x, -3, 0)),
}
#: Each type's LLVM name, its name in an intrinsic, and its elements.
TYPES = [
    ("float", "f32", np.float32, 1),
    ("i8", "s.i8", np.int8, 1),
    ("<2 x half>", "v2f16", np.float16, 2),
    ("i64", "u.i64", np.uint64, 1),
    ("<4 x i16>", "u.v4i16", np.uint16, 4),
]


@pytest.mark.parametrize(("scope", "lanes"), [("simd", 32), ("quad", 4)])
@pytest.mark.parametrize("name", OPERATIONS)
def test_operation(name, scope, lanes, device, full, rng):
    operands, function = OPERATIONS[name]
    for type, suffix, dtype, width in TYPES if full else [TYPES[rng.integers(len(TYPES))]]:
        x = random(rng, dtype, (64, width))
        if x.dtype.kind == "f":
            x = rng.choice([-1, 1, 1, 2, 0.5], x.shape).astype(dtype)
        source = map_kernel(
            type, f"call {type} @air.{scope}_{name}.{suffix}({type} %a{operands})", type
        )
        out = device.run(source, groups=1, group=64, buffers=[x, np.zeros_like(x)])[1]
        for start in range(0, 64, lanes):
            group = np.s_[start : start + lanes]
            assert_same(out[group], function(exact(x[group])), slack=0, what=type)


@pytest.mark.parametrize("direction", ["up", "down"])
def test_shuffle_and_fill(direction, device):
    call = f"call i32 @air.simd_shuffle_and_fill_{direction}.u.i32(i32 %a, i32 %b, i16 3, i16 8)"
    data = np.arange(64, dtype=np.uint32)
    buffers = [data, data + 100, np.zeros_like(data)]
    out = device.run(map_kernel("i32", call, "i32", "i32"), groups=1, group=64, buffers=buffers)[2]
    source = np.arange(64) % 8 + (3 if direction == "down" else -3)
    assert_same(out, data // 8 * 8 + source % 8 + 100 * ((source < 0) | (source >= 8)))


def test_only_the_lanes_of_a_branch_take_part(device):
    """The two sums look alike, and merging their blocks would add up all lanes."""
    source = kernel(
        """
          br i1 $(icmp eq i32 $(urem i32 %id, 3), 0), label %some, label %others
        some:
          %few = call i32 @air.simd_sum.u.i32(i32 %id)
          br label %join
        others:
          %many = call i32 @air.simd_sum.u.i32(i32 1)
          br label %join
        join:
          %sum = phi i32 [%few, %some], [%many, %others]
          %odd = call i64 @air.simd_ballot.i64(i1 $(trunc i32 %id to i1))
          store i64 $(add i64 %odd, $(zext i32 %sum to i64)), p1 %out[i64, %id]
        """,
        OUT,
        THREAD,
    )
    out = device.run(source, groups=1, group=40, buffers=[np.zeros(40, np.uint64)])[0]
    for lanes, odd in ((np.arange(32), 0xAAAAAAAA), (np.arange(32, 40), 0xAA)):
        some = lanes % 3 == 0
        assert_same(out[lanes], odd + np.where(some, lanes[some].sum(), (~some).sum()))


@pytest.mark.parametrize(
    "branch",
    [
        "br i1 $(icmp eq i32 %left, 0), label %leave, label %latch",
        "switch i32 %left, label %latch [i32 0, label %leave i32 9, label %leave]",
    ],
)
def test_code_before_a_break_runs_with_the_lanes_of_its_iteration(branch, device):
    source = kernel(
        f"""
        entry:
          br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %latch]
          %left = sub i32 $(and i32 %id, 3), %i
          {branch}
        leave:
          %together = call i32 @air.simd_sum.u.i32(i32 1)
          br label %after
        latch:
          %next = add i32 %i, 1
          br i1 $(icmp ult i32 %next, $(load i32, p1 %in)), label %loop, label %after
        after:
          %inside = phi i32 [%together, %leave], [0, %latch]
          store i32 $(add i32 %inside, $(call i32 @air.simd_sum.u.i32(i32 100))), p1 %out[i32, %id]
        """,
        OUT,
        IN,
        THREAD,
    )
    out = device.run(source, groups=1, group=32, buffers=[np.zeros(32, np.uint32), np.uint32(3)])[0]
    assert_same(out, [3208, 3208, 3208, 3200] * 8)


def test_unrolling_keeps_a_loop_inside_the_one_that_it_continues(device):
    """Odd lanes start the outer loop again, so they never meet the even ones."""
    source = kernel(
        """
        entry:
          %odd = and i32 %id, 1
          br label %outer
        outer:
          %restarts = phi i32 [%odd, %entry], [0, %body]
          br label %inner
        inner:
          %i = phi i32 [0, %outer], [1, %latch]
          %lanes = phi i32 [0, %outer], [%together, %latch]
          br i1 $(icmp eq i32 %i, 0), label %body, label %after
        body:
          br i1 $(icmp eq i32 %restarts, 0), label %latch, label %outer
        latch:
          %together = call i32 @air.simd_sum.u.i32(i32 1)
          br label %inner
        after:
          store i32 %lanes, p1 %out[i32, %id]
        """,
        OUT,
        THREAD,
    )
    assert_same(device.run(source, groups=1, group=32, buffers=[np.zeros(32, np.uint32)])[0], 16)


@pytest.mark.parametrize("new", [False, True], ids=["air-2.7", "air-2.8"])
@pytest.mark.parametrize(
    ("type", "suffix", "dtype"), [("float", "f32", np.float32), ("half", "f16", np.float16)]
)
def test_matrices(type, suffix, dtype, new, device, rng):
    def place(x, y, transposed=False):
        origin = f"<2 x i64> <i64 {y if transposed and new else x}, i64 {x if transposed and new else y}>"
        if new:
            strides = "i64 12, i64 1" if transposed else "i64 1, i64 12"
            return f"<2 x i64> <i64 12, i64 12>, <2 x i64> <{strides}>, {origin}"
        return f"i64 12, {origin}, i1 {str(transposed).lower()}"

    matrix, prefix, v = f"<64 x {type}>", "@air.simdgroup_matrix_8x8", f"v64{suffix}"
    source = kernel(
        f"""
        %a = call {matrix} {prefix}_load.{v}.p1{suffix}(p1 %in, {place(1, 2)})
        %b = call {matrix} {prefix}_load.{v}.p1{suffix}(p1 %in, {place(3, 0, True)})
        %c = call {matrix} {prefix}_init_diag.{v}.{suffix}({type} 2.0)
        %d = call {matrix} {prefix}_multiply_accumulate.{v}.{v}.{v}.{v}({matrix} %a, {matrix} %b, {matrix} %c)
        call void {prefix}_store.{v}.p1{suffix}({matrix} %d, p1 %out, {place(4, 1)})
        %own = shufflevector {matrix} %d, {matrix} poison, <2 x i32> <i32 0, i32 1>
        store <2 x {type}> %own, p1 %cells[<2 x {type}>, %id]
        """,
        OUT,
        IN,
        buffer("cells", 2),
        THREAD,
    )
    x = rng.integers(-4, 5, (12, 12)).astype(dtype)
    buffers = [np.zeros_like(x), x, np.zeros((32, 2), dtype)]
    result = device.run(source, groups=1, group=32, buffers=buffers)
    product = exact(x[2:10, 1:9]) @ exact(x[:8, 3:11]).T + 2 * np.eye(8)
    assert_same(result[0], np.pad(product, ((1, 3), (4, 0))), slack=0)
    lane = np.arange(32)[:, None]
    rows, columns = (lane >> 1 & 3) + 4 * (lane >> 4), 2 * (lane & 1) + 4 * (lane >> 3 & 1) + [0, 1]
    assert_same(result[2], product[rows, columns], slack=0)


def test_async_copy_pads_its_tile_with_zeros(device):
    sizes = ["i64 4, i64 4", "p3 @tile, i64 8, i64 1, <2 x i64> <i64 8, i64 4>"]
    sizes += ["p1 %in, i64 10, i64 1, <2 x i64> <i64 5, i64 3>", "<2 x i64> zeroinitializer, i32 0"]
    source = kernel(
        f"""
        %events = alloca p0
        store i32 99, p3 @tile[i32, %id]
        call void @air.wg.barrier(i32 2, i32 1)
        store p0 $(call p0 @air.simdgroup_async_copy_2d.p3i8.p1i8({", ".join(sizes)})), p0 %events
        call void @air.wait_simdgroup_events(i32 1, p0 %events)
        store i32 $(load i32, p3 @tile[i32, $(sub i32 31, %id)]), p1 %out[i32, $(sub i32 31, %id)]
        """,
        OUT,
        IN,
        THREAD,
        prelude="@tile = internal addrspace(3) global [32 x i32] undef",
    )
    x = np.arange(1, 41, dtype=np.uint32).reshape(4, 10)
    out = device.run(source, groups=1, group=32, buffers=[np.zeros((4, 8), np.uint32), x])[0]
    assert_same(out, np.pad(x[:3, :5], ((0, 1), (0, 3))))


def test_emulation_that_does_not_fit_is_refused(tmp_path):
    source = kernel(
        "store i32 $(call i32 @air.simd_sum.u.i32(i32 $(load i32, p3 @full[i32, %id]))), p1 %out",
        OUT,
        THREAD,
        prelude="@full = internal addrspace(3) global [8192 x i32] undef",
    )
    flags = ["--subgroup-size=8", "--group-size=64", "-o", tmp_path / "out.spv"]
    assert "threadgroup memory" in tools.refusal(*flags, stdin=source)
    tools.air_opt(*flags, "--max-threadgroup-memory=49152", stdin=source)
