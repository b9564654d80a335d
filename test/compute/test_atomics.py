"""Atomics in every address space, with and without the device's instructions."""

import numpy as np
import pytest

from harness.air import THREAD, buffer, kernel
from harness.arrays import assert_same, random

OUT, IN = buffer("out", 0), buffer("in", 1, access="read")
RELAXED = "i32 0, i32 2, i1 true"

OPERATIONS = {
    "add.u": np.add,
    "sub.s": np.subtract,
    "and.u": np.bitwise_and,
    "or.u": np.bitwise_or,
    "xor.s": np.bitwise_xor,
    "min.s": np.minimum,
    "min.u": np.minimum,
    "max.s": np.maximum,
    "max.u": np.maximum,
}


def typed(operation, array):
    return array.view(np.int32 if operation.endswith("s") else np.uint32)


def each_operation(scope, cells, operand):
    return [
        f"call i32 @air.atomic.{scope}.{name}.i32({cells}[i32, {cell}], i32 {operand}, {RELAXED})"
        for cell, name in enumerate(OPERATIONS)
    ]


@pytest.mark.parametrize("scope", ["global", "local"])
def test_many_threads_on_one_word(scope, run, rng):
    cells = "p1 %out" if scope == "global" else "p3 @cells"
    lines = [
        "%cell = urem i32 %id, 9",
        "%value = load i32, p1 %in[i32, %id]",
        f"%start = call i32 @air.atomic.global.load.i32(p1 %out[i32, %cell], {RELAXED})",
        "call void @air.atomic.local.store.i32(p3 @cells[i32, %cell], i32 %start, i32 0, i32 1, i1 true)",
        "call void @air.wg.barrier(i32 3, i32 1)",
        *each_operation(scope, cells, "%value"),
        "call void @air.wg.barrier(i32 3, i32 1)",
        f"%end = call i32 @air.atomic.{scope}.load.i32({cells}[i32, %cell], {RELAXED})",
        f"%old = call i32 @air.atomic.global.xchg.i32(p1 %out[i32, %cell], i32 %end, {RELAXED})",
    ]
    prelude = "@cells = internal addrspace(3) global [9 x i32] undef"
    source = kernel("\n".join(lines), OUT, IN, THREAD, prelude=prelude)
    start, values = random(rng, np.uint32, 9), random(rng, np.uint32, 20) & 0xFFFF0FFF | 0x700
    out = run(source, threads=20, group=20, buffers=[start, values])[0]
    for cell, (name, function) in enumerate(OPERATIONS.items()):
        expected = function.reduce(typed(name, np.append(start[cell], values)))
        assert_same(typed(name, out)[cell : cell + 1], np.array(expected), what=name)


def test_atomics_on_thread_memory(run):
    source = kernel(
        f"""
        %cells = alloca [2 x i32]
        store <2 x i32> <i32 10, i32 20>, p0 %cells, align 4
        %old = call i32 @air.atomic.global.add.u.i32(p0 %cells[i32, %id], i32 5, {RELAXED})
        %new = load i32, p0 %cells[i32, %id]
        store i32 $(add i32 $(mul i32 %old, 100), %new), p1 %out[i32, %id]
        """,
        OUT,
        THREAD,
    )
    assert_same(run(source, threads=2, buffers=[np.zeros(2, np.uint32)])[0], [1015, 2025])


@pytest.mark.parametrize("flags", [[], ["--disable-feature=float-atomics"]], ids=["native", "loop"])
def test_float_add(flags, run):
    source = kernel(
        f"""
        %value = call float @air.convert.f.f32.u.i32(i32 %id)
        call float @air.atomic.global.add.f32(p1 %out, float %value, {RELAXED})
        call float @air.atomic.global.sub.f32(p1 %out[float, 1], float %value, {RELAXED})
        """,
        OUT,
        THREAD,
    )
    out = run(source, *flags, threads=100, group=32, buffers=[np.float32([0.5, 0.25])])[0]
    assert_same(out, [4950.5, -4949.75], slack=0)


def test_64_bit_extremes(run, rng):
    source = kernel(
        f"""
        %value = load i64, p1 %in[i64, %id]
        call void @air.atomic.global.min.u.i64(p1 %out, i64 %value, {RELAXED})
        call void @air.atomic.global.max.u.i64(p1 %out[i64, 1], i64 %value, {RELAXED})
        """,
        OUT,
        IN,
        THREAD,
    )
    values = random(rng, np.uint64, 100)
    out = run(source, threads=100, group=32, buffers=[values[:2], values])[0]
    assert_same(out, [values.min(), values.max()])


def test_compare_exchange_loop(run):
    source = kernel(
        f"""
          %expected = alloca i32
          store i32 0, p0 %expected
          br label %retry
        retry:
          %seen = load i32, p0 %expected
          %wanted = mul i32 %seen, $(or i32 %id, 1)
          %old = call i32 @air.atomic.global.cmpxchg.weak.i32(p1 %out, p0 %expected, i32 %wanted, i32 0, {RELAXED})
          br i1 $(icmp eq i32 %old, %seen), label %done, label %retry
        done:
        """,
        OUT,
        THREAD,
    )
    out = run(source, threads=50, group=16, buffers=[np.uint32([3])])[0]
    assert_same(out, 3 * np.prod(np.arange(50, dtype=np.uint64) | 1, keepdims=True))


def test_last_group_reads_what_the_others_published(run):
    source = kernel(
        f"""
          call void @air.store.device_coherent.i32.p1i32(i32 $(add i32 %id, 1), p1 %in[i32, %id])
          call void @air.atomic.fence(i32 1, i32 5, i32 2)
          %ticket = call i32 @air.atomic.global.add.u.i32(p1 %out, i32 1, {RELAXED})
          br i1 $(icmp eq i32 %ticket, 2), label %last, label %done
        last:
          call void @air.atomic.fence(i32 1, i32 5, i32 2)
          %a = call i32 @air.load.device_coherent.i32.p1i32(p1 %in)
          %b = call i32 @air.load.device_coherent.i32.p1i32(p1 %in[i32, 1])
          %c = call i32 @air.load.device_coherent.i32.p1i32(p1 %in[i32, 2])
          store i32 $(add i32 %a, $(add i32 %b, %c)), p1 %out[i32, 1]
          br label %done
        done:
        """,
        OUT,
        buffer("in", 1),
        THREAD,
    )
    assert_same(run(source, groups=3, buffers=[np.uint32([0, 0]), "zeros:12"])[0], [3, 6])
