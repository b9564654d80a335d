"""What other front ends write, and what must not be taken for something else."""

import numpy as np
import pytest

from harness import air, tools
from harness.air import THREAD, buffer, kernel

OUT, IN = buffer("out", 0), buffer("in", 1)


@pytest.mark.parametrize("bits", [8, 16])
def test_narrow_atomics_leave_their_neighbours(bits, run):
    body = f"%old = atomicrmw add p1 %out[i{bits}, $(and i32 %id, 3)], i{bits} 51 monotonic"
    data = np.arange(8, dtype=f"u{bits // 8}")
    out = run(kernel(body, OUT, THREAD), threads=32, group=32, buffers=[data])[0]
    assert out.tolist() == [(n + 8 * 51) % 2**bits for n in range(4)] + [4, 5, 6, 7]


def test_a_long_vector_beside_a_matrix(device):
    body = """
      %matrix = call <64 x float> @air.simdgroup_matrix_8x8_init_filled.v64f32.f32(float 3.0)
      %row = load <64 x float>, p1 %in, align 4
      %cell = extractelement <64 x float> %matrix, i32 1
      %kept = alloca <64 x float>
      store <64 x float> $(insertelement <64 x float> %row, float %cell, i32 40), p0 %kept
      store float $(load float, p0 %kept[float, %id]), p1 %out[float, %id]"""
    row = np.arange(64, dtype=np.float32)
    buffers = [np.zeros(64, np.float32), row]
    out = device.run(kernel(body, OUT, IN, THREAD), threads=64, group=64, buffers=buffers)[0]
    assert out.tolist() == np.where(row == 40, 3, row).tolist()


def test_four_lanes_pack_into_64_bits(device):
    body = """
      %packed = call i64 @air.pack.snorm4x16.v4f32(<4 x float> $(load <4 x float>, p1 %in))
      store i64 %packed, p1 %out
      store <4 x float> $(call <4 x float> @air.unpack.snorm4x16.v4f32(i64 %packed)), p1 %in"""
    buffers = [np.zeros(4, np.int16), np.float32([-2, 0, 0.25, 1])]
    result = device.run(kernel(body, OUT, IN), threads=1, buffers=buffers)
    assert result[0].tolist() == [-32767, 0, 8192, 32767]
    np.testing.assert_allclose(result[1], [-1, 0, 8192 / 32767, 1], rtol=1e-6)


def test_halves_are_rounded_on_their_way_through_a_loop(device):
    body = """
    entry:
      %first = fptrunc float $(load float, p1 %in[float, %id]) to half
      br label %loop
    loop:
      %n = phi i32 [0, %entry], [%next, %loop]
      %kept = phi half [%first, %entry], [%flipped, %loop]
      %flipped = fneg half %kept
      %next = add i32 %n, 1
      br i1 $(icmp ule i32 %next, %id), label %loop, label %done
    done:
      store float $(fpext half %kept to float), p1 %out[float, %id]"""
    buffers = [np.zeros(3, np.float32), np.float32([2049, 1e6, 2051])]
    out = device.run(kernel(body, OUT, IN, THREAD), threads=3, buffers=buffers)[0]
    assert out.tolist() == [2048, -np.inf, 2052]


@pytest.mark.parametrize(
    ("flag", "declared"),
    [("--no-validate=false", True), ("--disable-feature=half-rounding", False)],
)
def test_half_modes_are_declared(flag, declared, tmp_path):
    source = air.map_kernel("half", "fadd fast half %a, %b", "half", "half")
    tools.air_opt("-", flag, "-o", tmp_path / "sum.spv", stdin=source)
    text = tools.disassemble(tmp_path / "sum.spv")
    assert ("RoundingModeRTE 16" in text) == ("DenormPreserve 16" in text) == declared


def test_unknown_attributes_are_refused():
    marked = air.value("id", "uint", "air.thread_position_in_grid", "air.reversed")
    assert "'reversed' of 'id'" in tools.refusal("-", stdin=kernel("", marked))
    source = air.module(air.entry("kernel", "test", "", [], attributes=[["air.cluster_size", 2]]))
    assert "air.cluster_size" in tools.refusal("-", stdin=source)


@pytest.mark.parametrize(
    "call",
    [
        "float @air.fma.rtz.f32(float 1.0, float 1.0, float 1.0)",
        "i32 @air.atomic.global.add.sat.u.i32(p1 %out, i32 1, i32 0, i32 2, i1 true)",
        "i32 @air.simd_sum.saturated.u.i32(i32 %id)",
        "i32 @air.max.i32(i32 %id, i32 1)",
        "float @___metal_log_gamma_float(float 1.0)",
    ],
)
def test_a_name_is_not_taken_for_a_shorter_one(call, cpu):
    name = call.split("@")[1].split("(")[0]
    prelude = "declare float @___metal_log_gamma_float(float)"
    source = kernel(f"%result = call {call}", OUT, THREAD, prelude=prelude)
    assert name in tools.refusal("-", stdin=source)
    with pytest.raises(AssertionError, match=name):
        cpu.run(source, threads=1, buffers=[np.zeros(1, np.uint32)])


def test_powers_and_exponents(device):
    body = """
      %x = load float, p1 %in
      %parts = call { float, i32 } @llvm.frexp(float %x)
      store float $(call float @llvm.powi(float %x, i32 3)), p1 %out
      store float $(extractvalue { float, i32 } %parts, 0), p1 %out[float, 1]
      store float $(sitofp i32 $(extractvalue { float, i32 } %parts, 1) to float), p1 %out[i32, 2]"""
    buffers = [np.zeros(3, np.float32), np.float32([-6])]
    out = device.run(kernel(body, OUT, IN), threads=1, buffers=buffers)[0]
    np.testing.assert_allclose(out, [-216, -0.75, 3], rtol=1e-6)
