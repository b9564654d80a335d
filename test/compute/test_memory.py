"""Pointers and layouts, with known results, on the reference and under each buffer strategy."""

import numpy as np
import pytest

from harness import metal, tools
from harness.air import THREAD, Struct, buffer, builtin, kernel, value
from harness.arrays import assert_same, random

OUT, IN = buffer("out", 0), buffer("in", 1, access="read")
COUNT = 37


def words(count=COUNT):
    return np.zeros(count, np.uint32)


def test_member_after_three_lanes_is_at_byte_16(run):
    source = kernel(
        """
        %record = getelementptr { <3 x float>, float, <3 x half>, half }, p1 %out, i32 %id
        %w = load float, p1 $(getelementptr { <3 x float>, float }, p1 %record, i32 0, i32 1)
        store <3 x float> <float 1.0, float 2.0, float 3.0>, p1 %record
        %last = getelementptr { <3 x float>, float, <3 x half>, half }, p1 %record, i32 0, i32 3
        store half $(fptrunc float %w to half), p1 %last
        """,
        OUT,
        THREAD,
    )
    records = np.arange(3 * 12, dtype=np.float32).reshape(3, 12)
    expected = records.copy()
    expected[:, :3] = 1, 2, 3
    expected.view(np.float16)[:, 16] = records[:, 4]
    assert_same(
        run(source, threads=3, buffers=[records])[0].view(np.uint32), expected.view(np.uint32)
    )


def test_one_pointer_read_as_float_and_as_integer(run):
    source = kernel(
        """
        %at = getelementptr i32, p1 %out, i32 %id
        store float $(call float @air.convert.f.f32.u.i32(i32 %id)), p1 %at
        store i16 $(add i16 $(load i16, p1 %at[i16, 1]), 128), p1 %at[i16, 1]
        store float $(fadd float $(load float, p1 %at), 1.0), p1 %at
        """,
        OUT,
        THREAD,
    )
    out = run(source, threads=COUNT, group=8, buffers=[np.zeros(COUNT, np.float32)])[0]
    assert_same(out, np.arange(COUNT) * 2 + 1)


@pytest.mark.parametrize("space", [1, 3], ids=["device", "threadgroup"])
def test_byte_store_keeps_other_threads_bytes(space, run):
    bytes_ = "p1 %in" if space == 1 else "p3 @bytes"
    source = kernel(
        f"""
        store i8 $(trunc i32 $(mul i32 %id, 3) to i8), {bytes_}[i8, %id]
        call void @air.wg.barrier(i32 3, i32 1)
        store i32 $(load i32, {bytes_}[i32, $(lshr i32 %id, 2)]), p1 %out[i32, %id]
        """,
        OUT,
        buffer("in", 1, "uchar"),
        THREAD,
        prelude="@bytes = internal addrspace(3) global [16 x i32] undef",
    )
    out = run(source, threads=64, group=64, buffers=[words(64), words(16)])[0]
    assert_same(out, (np.arange(64, dtype=np.uint8) * 3).view(np.uint32).repeat(4))


@pytest.mark.parametrize(("type", "size"), [("i16", 2), ("i24", 3), ("i64", 8), ("<4 x i32>", 16)])
def test_misaligned_access(type, size, run, rng):
    source = kernel(
        f"""
        %value = load {type}, p1 %in[i8, %id], align 1
        store {type} %value, p1 %out[i8, $(mul i32 %id, {size + 1})], align 1
        """,
        OUT,
        IN,
        THREAD,
    )
    data, out = random(rng, np.uint8, 64), random(rng, np.uint8, (40, size + 1))
    result = run(source, threads=40, group=16, buffers=[out, data])[0]
    out[:, :size] = np.lib.stride_tricks.sliding_window_view(data, size)[:40]
    assert_same(result, out)


def test_two_bindings_may_be_one_buffer(run):
    source = kernel(
        """
        %before = load i32, p1 %in[i32, 0], align 16
        store i32 7, p1 %out[i32, 1]
        %after = load i32, p1 %in[i32, 1]
        store i32 $(add i32 %before, %after), p1 %out[i32, 2]
        """,
        OUT,
        IN,
    )
    assert_same(run(source, threads=1, buffers=[np.uint32([5, 0, 0, 0]), "@0"])[0], [5, 7, 12, 0])


@pytest.mark.parametrize(
    ("shift", "vectors", "expected"), [(0, 2, [2, 3, 4, 5, 5]), (1, 0, [1, 2, 3, 4, 5])]
)
def test_in_place_accesses_fuse_only_if_they_are_apart(shift, vectors, expected, run):
    body = "%first = shl i32 %id, 2\n"
    for lane in range(4):
        word = f"$(add i32 $(load i32, p1 %in[i32, $(add i32 %first, {lane})]), 1)"
        body += f"store i32 {word}, p1 %out[i32, $(add i32 %first, {lane + shift})]\n"
    source = kernel(body, OUT, IN, THREAD)
    data = np.uint32([1, 9, 9, 9, 9] if shift else [1, 2, 3, 4, 5])
    assert_same(run(source, threads=1, buffers=[data, "@0"])[0], expected)
    remarks = tools.run(
        tools.AIR_OPT, "--lower-air", "--fuse-wide-loads", "--fusion-remarks", stdin=source
    )
    assert remarks.stderr.count("into one of 16 bytes") == vectors


def test_small_array_with_a_run_time_index_becomes_values(run):
    body = "%array = alloca [4 x i32]\n"
    for index in range(4):
        body += f"store i32 {index + 1}, p0 %array[i32, {index}]\n"
    body += """
        %next = load i32, p0 %array[i32, %id]
        %before = getelementptr i32, p0 %array, i32 -1
        store i32 70, p0 %before[i32, %next]
        %sum = add i32 $(load i32, p0 %array[i32, 0]), $(load i32, p0 %array[i32, 3])
        store i32 $(add i32 %sum, %next), p1 %out[i32, %id]
    """
    source = kernel(body, OUT, THREAD)
    assert_same(run(source, threads=4, buffers=[words(4)])[0], [75, 7, 8, 75])
    assert "air.variable" not in tools.air_opt(stdin=source)


def test_loop_starts_from_a_long_constant_vector(run):
    source = kernel(
        """
        entry:
          br label %loop
        loop:
          %bytes = phi <6 x i8> [splat (i8 7), %entry], [%next, %loop]
          %next = add <6 x i8> %bytes, <i8 1, i8 2, i8 3, i8 4, i8 5, i8 6>
          %last = zext i8 $(extractelement <6 x i8> %next, i32 5) to i32
          br i1 $(icmp ult i32 %last, $(mul i32 %id, 20)), label %loop, label %after
        after:
          store i32 %last, p1 %out[i32, %id]
        """,
        OUT,
        THREAD,
    )
    assert_same(run(source, threads=3, buffers=[words(3)])[0], [13, 25, 43])


def test_constant_table_in_the_thread_address_space(run):
    table = "@table = private unnamed_addr constant [3 x i32] [i32 7, i32 8, i32 9]"
    body = "store i32 $(load i32, p0 @table[i32, %id]), p1 %out[i32, %id]"
    source = kernel(body, OUT, THREAD, prelude=table)
    assert_same(run(source, threads=3, buffers=[words(3)])[0], [7, 8, 9])


def test_table_longer_than_an_instruction(tmp_path):
    values = np.arange(70_000) % 251
    listed = "".join(f"\\{value:02X}" for value in values)
    table = f'@table = internal addrspace(2) constant [70000 x i8] c"{listed}"'
    body = "store i8 $(load i8, p2 @table[i8, %id]), p1 %out[i8, %id]"
    source, module = kernel(body, OUT, THREAD, prelude=table), tmp_path / "table.spv"
    tools.air_opt("-o", module, stdin=source)
    msl = tools.air_opt("--emit=msl", stdin=source)
    out = metal.Kernels([(msl, {})], tmp_path).run(0, {0: np.zeros(70_000, np.uint8)}, [70], [1000])
    assert_same(out[0], values)


def test_pointer_walks_below_its_root_and_back(run):
    source = kernel(
        """
        entry:
          %start = getelementptr i32, p1 %in, i64 -1
          %end = getelementptr i32, p1 %in, i32 %id
          br label %loop
        loop:
          %before = phi p1 [%start, %entry], [%at, %loop]
          %sum = phi i32 [0, %entry], [%total, %loop]
          %at = getelementptr i32, p1 %before, i64 1
          %total = add i32 %sum, $(load i32, p1 %at)
          br i1 $(icmp ult p1 %at, %end), label %loop, label %done
        done:
          store i32 %total, p1 %out[i32, %id]
        """,
        OUT,
        IN,
        THREAD,
    )
    data = np.arange(COUNT, dtype=np.uint32) ** 2
    assert_same(run(source, threads=COUNT, group=8, buffers=[words(), data])[0], data.cumsum())


@pytest.mark.parametrize(("second", "equal"), [("zeros:16", 0), ("@0", 1)], ids=["two", "one"])
def test_pointers_are_equal_only_in_one_buffer(second, equal, run):
    same = "icmp eq p1 %out[i32, %id], %other"
    body = f"%other = getelementptr i32, p1 %in, i32 %id\n store i32 $(zext i1 $({same}) to i32), p1 %out[i32, %id]"
    out = run(kernel(body, OUT, IN, THREAD), threads=4, buffers=[words(4) + 5, second])[0]
    assert_same(out, equal)


def test_pointers_in_thread_memory(run):
    source = kernel(
        """
        %table = alloca [3 x p1]
        store p1 %in, p0 %table
        store p1 %in[i32, 40], p0 %table[p1, 1]
        store p1 %other, p0 %table[p1, 2]
        %chosen = load p1, p0 %table[p1, $(urem i32 %id, 3)]
        store i32 $(load i32, p1 %chosen[i32, %id]), p1 %out[i32, %id]
        """,
        OUT,
        IN,
        buffer("other", 2),
        THREAD,
    )
    data, index = np.arange(80, dtype=np.uint32), np.arange(COUNT)
    out = run(source, threads=COUNT, group=8, buffers=[words(), data, data + 1000])[0]
    assert_same(out, index + np.array([0, 40, 1000])[index % 3])


def test_copy_and_fill_of_variable_length(run, rng):
    source = kernel(
        """
        %row = getelementptr [41 x i8], p1 %out, i32 %id
        %length = zext i32 %id to i64
        call void @llvm.memset.p1.i64(p1 %row, i8 9, i64 $(add i64 %length, 2), i1 false)
        call void @llvm.memcpy.p1.p1.i64(p1 %row, p1 %in[i8, 1], i64 %length, i1 false)
        """,
        OUT,
        IN,
        THREAD,
    )
    data, out = random(rng, np.uint8, 64), random(rng, np.uint8, (32, 41))
    result = run(source, threads=32, group=8, buffers=[out, data])[0]
    for length, row in enumerate(out):
        row[: length + 2] = *data[1 : length + 1], 9, 9
    assert_same(result, out)


def test_constant_table_of_structs(run):
    source = kernel(
        """
        %row = getelementptr { i8, i64, <3 x i16> }, p2 @table, i32 $(and i32 %id, 1)
        %small = zext i8 $(load i8, p2 %row) to i32
        %high = load i32, p2 %row[i32, 3]
        %lane = zext i16 $(load i16, p2 %row[i16, 10]) to i32
        store i32 $(add i32 %small, $(add i32 %high, %lane)), p1 %out[i32, %id]
        """,
        OUT,
        THREAD,
        prelude="""@table = internal addrspace(2) constant [2 x { i8, i64, <3 x i16> }] [
            { i8, i64, <3 x i16> } { i8 1, i64 u0x2000000007, <3 x i16> <i16 0, i16 0, i16 300> },
            { i8, i64, <3 x i16> } { i8 2, i64 u0x4000000007, <3 x i16> <i16 0, i16 0, i16 600> }]""",
    )
    assert_same(run(source, threads=2, buffers=[words(2)])[0], [333, 666])


@pytest.mark.parametrize(("alignment", "offset"), [(1, 3), (2, 22), (4, 20), (16, 32)])
def test_buffers_bound_at_an_offset(alignment, offset, run, rng):
    source = kernel(
        f"""
        %pair = load <2 x i32>, p1 %in[i64, %id], align {min(alignment, 8)}
        store <2 x i32> %pair, p1 %out[i64, %id], align {min(alignment, 8)}
        """,
        OUT,
        IN,
        THREAD,
    )
    out, data = random(rng, np.uint8, (2, 128))
    flags = [f"--buffer-offset-alignment={alignment}", f"--buffer-offset=0={offset}"]
    result = run(source, *flags, f"--buffer-offset=1={2 * offset}", threads=5, buffers=[out, data])
    out[offset : offset + 40] = data[2 * offset : 2 * offset + 40]
    assert_same(result[0], out)


@pytest.mark.parametrize("flags", [[], ["--fixed-sizes"]], ids=["specialized", "fixed"])
def test_threadgroup_buffers_sized_by_the_host(flags, run):
    source = kernel(
        """
        store i32 %id, p3 %wide[i32, %lid]
        store i8 $(trunc i32 %lid to i8), p3 %narrow[i8, %lid]
        call void @air.wg.barrier(i32 2, i32 1)
        %mirror = zext i8 $(load i8, p3 %narrow[i8, $(sub i32 29, %lid)]) to i32
        store i32 $(load i32, p3 %wide[i32, %mirror]), p1 %out[i32, %id]
        """,
        OUT,
        buffer("wide", 0, space=3),
        buffer("narrow", 1, "uchar", space=3),
        THREAD,
        builtin("lid", "thread_index_in_threadgroup"),
    )
    lengths = ["--threadgroup-memory=0=120", "--threadgroup-memory=1=30"]
    out = run(source, *flags, *lengths, groups=2, group=30, buffers=[words(60)])[0]
    assert_same(out, np.arange(60).reshape(2, 30)[:, ::-1].ravel())


ARGUMENTS = Struct("Arguments", 24, [(0, value("scale", "uint"), 0), (8, buffer("data", 1), 2)])


def test_pointers_from_an_argument_buffer(run):
    source = kernel(
        """
        %data = load p1, p2 %arguments[p1, $(add i32 1, $(and i32 %id, 1))]
        %scaled = mul i32 $(load i32, p1 %data[i32, %id]), $(load i32, p2 %arguments)
        store i32 %scaled, p1 %data[i32, %id]
        """,
        buffer("arguments", 0, ARGUMENTS, space=2, reference=True),
        THREAD,
    )
    data = np.arange(8, dtype=np.uint32)
    buffers = {0: np.uint32([3, 0, 0, 0, 0, 0]), "even": data, "odd": data}
    embed = ["--embed=0:8=buffer:even", "--embed=0:16=buffer:odd+8"]
    result = run(source, *embed, threads=6, buffers=buffers)
    assert_same(result["even"], [0, 1, 6, 3, 12, 5, 6, 7])
    assert_same(result["odd"], [0, 1, 2, 9, 4, 15, 6, 21])


@pytest.mark.parametrize(
    "detour",
    [
        "%again = inttoptr i64 $(add i64 $(ptrtoint p1 %own to i64), 4) to p1",
        """store p1 %own[i32, 1], p1 %scratch[p1, %id]
           call void @air.wg.barrier(i32 1, i32 1)
           %again = load p1, p1 %scratch[p1, %id]""",
    ],
    ids=["integer", "buffer"],
)
def test_pointer_to_a_bound_buffer_survives(detour, run):
    source = kernel(
        f"""
        %own = getelementptr [2 x i32], p1 %out, i32 %id
        {detour}
        store i32 %id, p1 %again
        store i32 $(add i32 $(load i32, p1 %own[i32, 1]), 10), p1 %own
        """,
        OUT,
        buffer("scratch", 1, "ulong"),
        THREAD,
    )
    out = run(source, threads=3, group=3, buffers=[words(6), "zeros:32"])[0]
    assert_same(out, [10, 0, 11, 1, 12, 2])


def test_array_of_buffers(run):
    source = kernel(
        """
        %copy = alloca [3 x p1]
        store [3 x p1] %inputs, p0 %copy
        store i32 $(load i32, p1 $(load p1, p0 %copy[p1, %id])), p1 %out[i32, %id]
        """,
        OUT,
        buffer("inputs", 1, count=3),
        THREAD,
    )
    assert_same(run(source, threads=3, buffers=[words(3), *np.uint32([4, 5, 6])])[0], [4, 5, 6])


def test_references_as_uniform_buffers(run, rng):
    table = Struct("Table", 20, [(0, value("bytes", "uchar"), 20)])
    source = kernel(
        "store i32 $(zext i8 $(load i8, p2 %table[i8, %id]) to i32), p1 %out[i32, %id]",
        OUT,
        buffer("table", 1, table, space=2, reference=True),
        THREAD,
    )
    data = random(rng, np.uint8, 20)
    assert_same(run(source, "--uniform-buffers", threads=20, buffers=[words(20), data])[0], data)


NULL_CHAIN = """
    %maybe = select i1 $(trunc i32 %id to i1), p1 %out, p1 {null}
    %element = call p1 @advance(p1 %maybe, i32 %id)
    %far = call p1 @advance(p1 {null}, i32 3)
    store i32 1, p1 %far
    %old = call i32 @air.atomic.global.add.u.i32(p1 %far, i32 1, i32 0, i32 2, i1 true)
    %sum = add i32 $(load i32, p1 %element), $(add i32 %old, $(load i32, p1 %far))
    store i32 99, p1 %element
    store i32 %sum, p1 %out[i32, $(add i32 %id, 4)]
"""
ADVANCE = """
define internal p1 @advance(p1 %base, i32 %by) {
  ret p1 $(getelementptr inbounds i32, p1 %base, i32 %by)
}"""


@pytest.mark.parametrize(
    ("null", "extra", "flags"),
    [
        ("null", [], []),
        ("%in", [IN], ["--unbound-buffer=1"]),
        ("%in", [IN.gated("has_input")], ["--constant=has_input=0"]),
    ],
    ids=["literal", "unbound", "gated-off"],
)
def test_null_chain(null, extra, flags, run):
    constants = [("has_input", "bool")]
    body = NULL_CHAIN.format(null=null)
    source = kernel(body, OUT, *extra, THREAD, prelude=ADVANCE, constants=constants)
    out = run(source, *flags, threads=4, buffers=[np.uint32([5, 6, 7, 8, 1, 1, 1, 1])])[0]
    assert_same(out, [5, 99, 7, 99, 0, 6, 0, 8])


@pytest.mark.parametrize(
    "features", ["storage8,storage16", "int8,int16,float16,storage8,storage16"]
)
def test_narrow_types_without_their_features(features, vulkan, rng):
    source = kernel(
        """
        %byte = ashr i8 $(add i8 $(load i8, p1 %in[i8, %id]), 100), 1
        %half = call half @air.convert.f.f16.s.i16(i16 $(mul i16 $(sext i8 %byte to i16), 1100))
        store half $(fmul half %half, 0xH3400), p1 %out[half, %id]
        """,
        OUT,
        IN,
        THREAD,
    )
    data = random(rng, np.int8, 40)
    buffers = [np.zeros(40, np.float16), data]
    out = vulkan.run(source, f"--disable-feature={features}", threads=40, group=8, buffers=buffers)
    assert_same(out[0], (((data + 100) >> 1).astype(np.int16) * 1100).astype(np.float16) / 4, 0)


def test_value_of_an_inner_loop_outlives_the_unrolled_outer_one(run):
    """The outer loop indexes a thread array, and so is unrolled."""
    source = kernel(
        """
        entry:
          %array = alloca [3 x i32]
          br label %outer
        outer:
          %round = phi i32 [0, %entry], [%next, %latch]
          %start = phi i32 [1, %entry], [%power, %latch]
          store i32 %round, p0 %array[i32, %round]
          br label %inner
        inner:
          %step = phi i32 [0, %outer], [%more, %inner]
          %power = phi i32 [%start, %outer], [%doubled, %inner]
          %doubled = shl i32 %power, 1
          %more = add i32 %step, 1
          br i1 $(icmp ult i32 %step, %id), label %inner, label %latch
        latch:
          %next = add i32 %round, 1
          br i1 $(icmp ult i32 %next, 3), label %outer, label %done
        done:
          store i32 %power, p1 %out[i32, %id]
        """,
        OUT,
        THREAD,
    )
    assert_same(run(source, threads=4, buffers=[words(4)])[0], [1, 8, 64, 512])
