"""MSL from AIR keeps the math mode, the reach of pointers, and what a host may bind."""

import json

import numpy as np
import pytest

from harness import air, c_oracle, glsl, metal, tools

OUT, A, B = air.buffer("out", 0), air.buffer("a", 1), air.buffer("b", 2)


def from_air(text, *flags):
    return tools.air_opt("-", "--emit=msl", *flags, stdin=text)


@pytest.mark.parametrize(("flags", "is_fast"), [("fast", True), ("", False), ("contract", False)])
def test_the_math_mode_is_the_originals(flags, is_fast, tmp_path):
    source = air.map_kernel("float", f"fmul {flags} float %a, %b", "float", "float")
    msl = from_air(source, f"--reflect={tmp_path}/out.json")
    assert ("#pragma METAL fp math_mode(safe)" not in msl) == is_fast
    assert json.loads((tmp_path / "out.json").read_text())["fast_math"] == is_fast


@pytest.mark.parametrize("name", ["exp2", "log", "rsqrt", "tan"])
def test_only_precise_functions_say_so(name):
    for prefix in ("", "fast_"):
        call = f"call fast float @air.{prefix}{name}.f32(float %a)"
        assert (f"precise::{name}(" in from_air(air.map_kernel("float", call, "float"))) != bool(
            prefix
        )


def test_a_required_constant_is_not_tested_for():
    source = air.kernel("store i32 $(load i32, p2 @n), p1 %out", OUT, constants=[("n", "uint")])
    assert "is_function_constant_defined" in from_air(source)
    assert "is_function_constant_defined" not in from_air(source.replace("i1 false}", "i1 true}"))


@pytest.mark.parametrize("limit", [[], [["air.max_work_group_size", 1024]]])
def test_a_limit_on_threads_is_kept_even_at_metals_own(limit):
    source = air.module(air.entry("kernel", "test", "store i32 1, p1 %out", [OUT], (), limit))
    assert ("max_total_threads_per_threadgroup(1024)" in from_air(source)) == bool(limit)


def test_doubles_are_refused(tmp_path):
    text = "layout(binding = 0) buffer B { double x; }; void main() { x *= 3; }"
    assert "Float64" in tools.refusal(glsl.kernel(text, tmp_path), "--emit=msl")


def test_null_tests_comparisons_and_far_indices(tmp_path):
    """`far` reaches `b` from `a`, whatever lies between; slot 3 is left null."""
    body = """
      %distance = sub i64 $(ptrtoint p1 %b to i64), $(ptrtoint p1 %a to i64)
      %past = getelementptr i8, p1 %a, i64 $(add i64 %distance, 4294967296)
      %far = getelementptr i32, p1 %past, i32 $(load i32, p1 %a)
      store i32 $(load i32, p1 %far), p1 %out
      store i32 $(zext i1 $(icmp eq p1 %none, null) to i32), p1 %out[i32, 1]
      store i32 $(zext i1 $(icmp eq p1 %a, null) to i32), p1 %out[i32, 2]
      store i32 $(zext i1 $(icmp eq p1 %far, %b) to i32), p1 %out[i32, 3]"""
    msl = from_air(air.kernel(body, OUT, A, B, air.buffer("none", 3)))
    # Large arrays are mapped far from the heap.
    buffers = {
        0: np.zeros(4, np.uint32),
        1: np.int32([-(1 << 30)]),
        2: np.full(1 << 24, 7, np.uint32),
    }
    assert metal.Kernels([(msl, {})], tmp_path).run(0, buffers, [1], [1])[0].tolist() == [
        7,
        1,
        0,
        1,
    ]


def test_a_reference_is_guarded_by_its_size(tmp_path):
    table = air.buffer("table", 1, "uint4", space=2, reference=True)
    out = air.buffer("out", 0, "uint4", reference=True)
    body = "store i32 $(load i32, p2 %table[i32, $(shl i32 %id, 1)]), p1 %out[i32, %id]"
    msl = from_air(air.kernel(body, out, table, air.THREAD), "--guard-bounds")
    buffers = {0: np.full(6, 9, np.uint32), 1: np.arange(1, 13, dtype=np.uint32)}
    result = metal.Kernels([(msl, {})], tmp_path).run(0, buffers, [1], [6])[0]
    assert result.tolist() == [1, 3, 0, 0, 9, 9]


@pytest.mark.parametrize("inline", ["--inline=auto", "--inline=none"])
def test_c_programs_give_the_hosts_checksum(inline, tmp_path):
    programs = [c_oracle.build(seed, tmp_path) for seed in (1, 3, 5)]
    kernels = metal.Kernels([(from_air(each.kernel, inline), {}) for each in programs], tmp_path)
    for number, program in enumerate(programs):
        out = kernels.run(number, {0: np.zeros(1, np.uint32), 1: program.data}, [1], [1])[0]
        assert out[0] == program.checksum
