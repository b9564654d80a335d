"""Lanes that pass values through threadgroup memory with no barrier, as Apple's GPUs allow."""

import numpy as np
import pytest

from harness.air import THREAD, buffer, builtin, kernel

LANES = np.arange(64)
PRELUDE = "@row = internal addrspace(3) global [64 x i32] undef"


def exchange(device, body, *flags):
    inputs = buffer("out", 0), THREAD, builtin("lane", "thread_index_in_simdgroup")
    source = kernel(f"{body}\nstore i32 %result, p1 %out[i32, %id]", *inputs, prelude=PRELUDE)
    return device.run(source, *flags, threads=64, group=64, buffers=[np.zeros(64, np.uint32)])[0]


@pytest.mark.parametrize("flags", [[], ["--target=webgpu"]], ids=["vulkan", "webgpu"])
def test_reversal_in_place(flags, device):
    body = """
      store i32 %id, p3 @row[i32, %id]
      store i32 $(load i32, p3 @row[i32, $(xor i32 %id, 31)]), p3 @row[i32, %id]
      %result = load i32, p3 @row[i32, $(xor i32 %id, 16)]"""
    np.testing.assert_array_equal(exchange(device, body, *flags), LANES ^ 15)


def test_the_last_lane_broadcasts(device):
    body = """
      %slot = getelementptr i32, p3 @row, i32 $(lshr i32 %id, 5)
      store i32 7, p3 %slot
      br i1 $(icmp eq i32 %lane, 31), label %last, label %all
    last:
      store i32 %id, p3 %slot
      br label %all
    all:
      %result = load i32, p3 %slot"""
    np.testing.assert_array_equal(exchange(device, body), LANES | 31)


def test_a_scan_in_a_loop_that_lanes_leave_in_turn(device):
    body = """
    entry:
      store i32 1, p3 @row[i32, %id]
      br i1 $(icmp eq i32 %lane, 0), label %done, label %loop
    loop:
      %step = phi i32 [1, %entry], [%next, %loop]
      %below = load i32, p3 @row[i32, $(sub i32 %id, %step)]
      store i32 $(add i32 %below, $(load i32, p3 @row[i32, %id])), p3 @row[i32, %id]
      %next = shl i32 %step, 1
      br i1 $(icmp ule i32 %next, %lane), label %loop, label %done
    done:
      %result = load i32, p3 @row[i32, $(xor i32 %id, 31)]"""
    np.testing.assert_array_equal(exchange(device, body), 32 - LANES % 32)


def test_atomics_of_one_step_come_before_the_next(device):
    body = """
      %slot = getelementptr i32, p3 @row, i32 $(lshr i32 %id, 5)
      %cleared = atomicrmw and p3 %slot, i32 0 monotonic
      %counted = atomicrmw add p3 %slot, i32 1 monotonic
      %result = atomicrmw or p3 %slot, i32 0 monotonic"""
    np.testing.assert_array_equal(exchange(device, body), 32)


def test_the_last_iteration_overwrites_the_others(device):
    body = """
    entry:
      br label %loop
    loop:
      %step = phi i32 [0, %entry], [%next, %loop]
      store i32 %step, p3 @row[i32, $(xor i32 %id, %step)]
      %next = add i32 %step, 1
      br i1 $(icmp ult i32 %next, $(or i32 $(load i32, p1 %out), 20)), label %loop, label %done
    done:
      call void @air.wg.barrier(i32 3, i32 1)
      %result = load i32, p3 @row[i32, %id]"""
    np.testing.assert_array_equal(exchange(device, body), 19)
