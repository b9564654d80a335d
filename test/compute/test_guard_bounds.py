"""Under --guard-bounds, a load outside its object gives zero and a store does nothing."""

import numpy as np
import pytest

from harness import tools
from harness.air import THREAD, Struct, buffer, kernel
from harness.arrays import assert_same, random

OUT = buffer("out", 0)
#: Inside an object of eight words, just outside, and at the ends of a 32-bit byte offset.
INDICES = np.int64([0, 7, 8, 9, -1, 1000, 2**29 - 1, 2**29, 2**30 - 1, -(2**29)])
INSIDE = (INDICES >= 0) & (INDICES < 8)
#: Lavapipe 26.2 loads from an address that all lanes share even in a branch that is not taken.
GROUP = 8
PROBE = """
    %index = load i64, p1 %indices[i64, %id]
    %at = getelementptr i32, {object}, i64 %index
"""


def probing(body, *inputs, **parts):
    return kernel(body, OUT, buffer("indices", 1, "long"), *inputs, THREAD, **parts)


@pytest.mark.parametrize(
    "access",
    [
        "%old = load i32, p1 %at\n store i32 77, p1 %at",
        "%old = call i32 @air.atomic.global.xchg.i32(p1 %at, i32 77, i32 0, i32 2, i1 true)",
    ],
    ids=["plain", "atomic"],
)
def test_short_buffer(access, run):
    body = f"{PROBE.format(object='p1 %data')}{access}\n store i32 %old, p1 %out[i32, %id]"
    data, neighbour = np.arange(1, 17, dtype=np.uint32), np.arange(64, dtype=np.uint32)
    buffers = [np.full(len(INDICES), 5, np.uint32), INDICES, data, neighbour]
    flags = ["--guard-bounds", "--buffer-offset=2=32"]
    source = probing(body, buffer("data", 2), buffer("neighbour", 3))
    result = run(source, *flags, threads=len(INDICES), group=GROUP, buffers=buffers)
    assert_same(result[0], np.where(INSIDE, INDICES + 9, 0))
    data[8 + INDICES[INSIDE]] = 77
    assert_same(result[2], data)
    assert_same(result[3], neighbour)


def test_access_that_straddles_the_end(run, rng):
    source = kernel("store i32 -1, p1 %out[i8, $(add i32 %id, 13)], align 1", OUT, THREAD)
    data = random(rng, np.uint8, 16)
    assert_same(run(source, "--guard-bounds", threads=5, buffers=[data])[0], data)


@pytest.mark.parametrize("space", [0, 3], ids=["thread", "threadgroup"])
def test_variables(space, run):
    first, second = ("p0 %first", "p0 %second") if space == 0 else ("p3 @first", "p3 @second")
    body = f"""
        %first = alloca [8 x i32]
        %second = alloca [8 x i32]
        call void @llvm.memset.p{space}.i64({first}, i8 1, i64 32, i1 false)
        call void @llvm.memset.p{space}.i64({second}, i8 0, i64 32, i1 false)
        {PROBE.format(object=first)}
        %sum.0 = load i32, p{space} %at
        store i32 0, p{space} %at
    """
    for word in range(8):
        both = [
            f"$(load i32, {each}[i32, $(xor i32 %id, $(xor i32 %id, {word}))])"
            for each in (first, second)
        ]
        body += f"%sum.{word + 1} = add i32 %sum.{word}, $(add i32 {both[0]}, {both[1]})\n"
    body += "store i32 %sum.8, p1 %out[i32, %id]"
    prelude = "\n".join(
        f"@{name} = internal addrspace(3) global [8 x i32] undef" for name in ("first", "second")
    )
    buffers = [np.zeros(len(INDICES), np.uint32), INDICES]
    out = run(
        probing(body, prelude=prelude), "--guard-bounds", groups=len(INDICES), buffers=buffers
    )
    # Inside, the word that is read is then cleared; outside, zero is read and nothing cleared.
    assert_same(out[0], 8 * 0x01010101)


def test_forged_pointers(run):
    """A real pointer, then a null, small numbers, and the real one moved out of its buffer."""
    table = Struct("Table", 8, [(0, buffer("data", 0), 0)])
    source = probing(
        """
        %real = ptrtoint p1 $(load p1, p2 %table) to i64
        %number = load i64, p1 %indices[i64, %id]
        %address = select i1 $(icmp ult i32 %id, 4), i64 $(add i64 %real, %number), i64 %number
        %at = inttoptr i64 %address to p1
        store i32 $(load i32, p1 %at), p1 %out[i32, %id]
        store i32 77, p1 %at
        """,
        buffer("table", 2, table, space=2, reference=True),
    )
    numbers = np.int64([4, 16, -4, 2**40, 0, 64, -4, 2**47])
    buffers = {
        0: np.full(8, 5, np.uint32),
        1: numbers,
        2: "zeros:8",
        "data": np.uint32([1, 2, 3, 4]),
    }
    result = run(
        source, "--guard-bounds", "--embed=2:0=buffer:data", threads=8, group=GROUP, buffers=buffers
    )
    assert_same(result[0], [2, 0, 0, 0, 0, 0, 0, 0])
    assert_same(result["data"], [1, 77, 3, 4])
    assert_same(result[1], numbers)


@pytest.mark.parametrize("index", [1 << 28, -(1 << 40), 1 << 62])
@pytest.mark.parametrize("space", [1, 3], ids=["device", "threadgroup"])
def test_an_index_that_all_lanes_share(space, index, strategy, tmp_path):
    """Lavapipe loads from such a place whether or not the branch is taken."""
    body = f"""
      store i32 1, p3 @row[i32, %id]
      %at = getelementptr i8, p{space} {"%out" if space == 1 else "@row"}, i64 $(load i64, p1 %indices)
      store i32 $(load i32, p{space} %at), p1 %out"""
    source = tmp_path / "shared.ll"
    source.write_text(probing(body, prelude="@row = internal addrspace(3) global [8 x i32] undef"))
    job = ["--threads=1", "--buffer=0=u32:9", f"--buffer=1=i64:{index}", "--print=0"]
    command = ["env", "GALLIUM_OVERRIDE_CPU_CAPS=avx", tools.AIR_RUN, source, "--guard-bounds"]
    assert tools.run(*command, strategy, *job).stdout == "0: 0\n"


@pytest.mark.parametrize("offset", [1, 2])
def test_an_atomic_is_not_rounded_out_of_its_binding(offset, strategy, vulkan):
    source = kernel("%old = atomicrmw xchg p1 %out, i32 -1 monotonic", OUT)
    data = np.arange(12, dtype=np.uint8)
    flags = ["--guard-bounds", strategy, f"--buffer-offset=0={offset}"]
    assert_same(vulkan.run(source, *flags, threads=1, buffers=[data])[0], data)


ENDLESS = """
entry:
  br label %outer
outer:
  br label %inner
inner:
  store i32 $(add i32 $(load i32, p1 %out[i32, %id]), 1), p1 %out[i32, %id]
  {}
  br i1 $(icmp ult i32 $(load i32, p1 %out[i32, %id]), $(mul i32 %id, 3)), label %inner, label %outer
"""


@pytest.mark.parametrize("barrier", ["", "call void @air.wg.barrier(i32 2, i32 1)"])
def test_nested_loops_share_one_bound(barrier, vulkan):
    source = kernel(ENDLESS.format(barrier), OUT, THREAD)
    job = {"threads": 4, "group": 4, "buffers": [np.zeros(4, np.uint32)]}
    assert_same(vulkan.run(source, "--max-iterations=20", **job)[0], 21)


def test_the_bound_ends_a_fill_of_any_length(vulkan):
    fill = "call void @llvm.memset.p1.i64(p1 %out, i8 1, i64 $(load i64, p1 %indices), i1 false)"
    buffers = [np.zeros(16, np.uint8), np.int64([(1 << 32) + 2])]
    flags = ["--guard-bounds", "--max-iterations=4"]
    out = vulkan.run(probing(fill), *flags, threads=1, buffers=buffers)[0]
    assert out.tolist() == [1] * 5 + [0] * 11


def test_the_bound_leaves_an_atomic_whole(vulkan):
    source = kernel("%old = atomicrmw uinc_wrap p1 %out, i32 99 monotonic", OUT)
    job = {"threads": 32, "group": 32, "buffers": [np.zeros(1, np.uint32)]}
    assert vulkan.run(source, "--max-iterations=0", **job)[0].tolist() == [32]
