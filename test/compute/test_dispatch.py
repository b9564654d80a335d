"""Grids, builtins, barriers that some threads skip, function constants and stage_in."""

import numpy as np
import pytest

from harness import air, tools
from harness.air import THREAD, buffer, builtin, kernel
from harness.arrays import assert_same

OUT = buffer("out", 0)
LOCAL = builtin("lid", "thread_index_in_threadgroup")
BOARD = "@board = internal addrspace(3) global [64 x i32] undef"
BARRIER = "call void @air.wg.barrier(i32 2, i32 1)"


@pytest.mark.parametrize("scalar", ["uint", "ushort"])
def test_builtins_of_a_grid_with_smaller_edge_groups(scalar, device):
    grid, group = np.array([11, 7, 3]), np.array([8, 5, 2])
    position = np.stack(np.mgrid[: grid[2], : grid[1], : grid[0]][::-1], -1).reshape(-1, 3)
    size, local = np.minimum(group, grid - position // group * group), position % group
    index = local[:, 0] + size[:, 0] * (local[:, 1] + size[:, 1] * local[:, 2])
    vectors = {
        "thread_position_in_grid": position,
        "thread_position_in_threadgroup": local,
        "threadgroup_position_in_grid": position // group,
        "threadgroups_per_grid": -(-grid // group),
        "threads_per_grid": grid,
        "threads_per_threadgroup": size,
        "dispatch_threads_per_threadgroup": group,
    }
    scalars = {
        "thread_index_in_threadgroup": index,
        "thread_index_in_simdgroup": index % 32,
        "simdgroup_index_in_threadgroup": index // 32,
        "simdgroups_per_threadgroup": -(-size.prod(1) // 32),
        "dispatch_simdgroups_per_threadgroup": 3,
        "threads_per_simdgroup": 32,
        "thread_index_in_quadgroup": index % 4,
        "quadgroup_index_in_threadgroup": index // 4,
        "quadgroups_per_threadgroup": -(-size.prod(1) // 4),
    }
    inputs = [builtin(name, name, f"{scalar}3") for name in vectors]
    inputs += [builtin(name, name, scalar) for name in scalars]
    type = air.llvm_type(scalar)
    x, y, z = (
        f"$(extractelement <3 x {type}> %thread_position_in_grid, i32 {i})" for i in range(3)
    )
    linear = f"$(add {type} {x}, $(mul {type} 11, $(add {type} {y}, $(mul {type} 7, {z}))))"
    lines = [f"%row = getelementptr [16 x <4 x {type}>], p1 %out, {type} {linear}"]
    for column, each in enumerate(inputs):
        lines.append(f"store {each.type} %{each.name}, p1 %row[<4 x {type}>, {column}]")
    out = np.zeros((len(position), 16, 4), f"uint{type[1:]}")
    out = device.run(
        kernel("\n".join(lines), OUT, *inputs), threads=grid, group=group, buffers=[out]
    )
    for column, (name, expected) in enumerate((vectors | scalars).items()):
        assert_same(out[0][:, column, np.s_[:3] if name in vectors else 0], expected, what=name)


def test_barrier_in_an_edge_group(device):
    source = kernel(
        f"""
        store i32 %id, p3 @board[i32, %lid]
        {BARRIER}
        store i32 $(load i32, p3 @board[i32, $(sub i32 $(sub i32 %size, 1), %lid)]), p1 %out[i32, %id]
        """,
        OUT,
        THREAD,
        LOCAL,
        builtin("size", "threads_per_threadgroup"),
        prelude=BOARD,
    )
    out = device.run(source, threads=50, group=32, buffers=[np.full(64, 99, np.uint32)])[0]
    assert_same(out, [*range(31, -1, -1), *range(49, 31, -1), *[99] * 14])


#: Threads 0, 3, 6... pass a value to the next of them, `%rounds` times.
PASS_ON = f"""
    br i1 $(icmp eq i32 $(urem i32 %lid, 3), 0), label %start, label %skip
  start:
    %rounds = load i32, p1 %out[i32, %lid]
    br label %loop
  loop:
    %round = phi i32 [0, %start], [%next, %loop]
    %held = phi i32 [%lid, %start], [%received, %loop]
    store i32 %held, p3 @board[i32, %lid]
    {BARRIER}
    %received = load i32, p3 @board[i32, $(urem i32 $(add i32 %lid, 3), 63)]
    {BARRIER}
    %next = add i32 %round, 1
    br i1 $(icmp ult i32 %next, %rounds), label %loop, label %end
  end:
    store i32 %received, p1 %out[i32, %lid]
"""


@pytest.mark.parametrize(
    "ending",
    ["ret void\n skip:\n ret void", f"br label %skip\n skip:\n {BARRIER}"],
    ids=["return", "branch"],
)
def test_barrier_that_some_threads_skip(ending, device):
    source = kernel(PASS_ON + ending, OUT, LOCAL, prelude=BOARD)
    out = device.run(source, groups=1, group=63, buffers=[np.full(63, 4, np.uint32)])[0]
    index = np.arange(63)
    assert_same(out, np.where(index % 3, 4, (index + 12) % 63))


CONSTANTS = [("count", "ushort"), ("scale", "float2"), ("wide", "long"), ("has_bias", "bool")]
WITH_CONSTANTS = kernel(
    """
      store i64 $(load i64, p2 @wide), p1 %out[i64, 1]
      %given = icmp ne i8 $(load i8, p2 @count.defined), 0
      %count = select i1 %given, i16 $(load i16, p2 @count), i16 100
      %factor = extractelement <2 x float> $(load <2 x float>, p2 @scale), i32 1
      %scaled = fmul float $(call float @air.convert.f.f32.u.i16(i16 %count)), %factor
      store i64 $(call i64 @air.convert.s.i64.f.f32(float %scaled)), p1 %out
      br i1 $(icmp ne i8 $(load i8, p2 @has_bias), 0), label %biased, label %done
    biased:
      store i64 $(load i64, p1 %bias), p1 %out[i64, 2]
      br label %done
    done:
    """,
    OUT,
    buffer("bias", 1, "long").gated("has_bias"),
    constants=CONSTANTS,
)


@pytest.mark.parametrize("way", ["--constant", "--specialize"])
@pytest.mark.parametrize(
    ("given", "expected"),
    [(["count=7", "has_bias=1"], [-14, 2**40, 5]), (["3=0"], [-200, 2**40, 0])],
)
def test_function_constants(way, given, expected, device):
    flags = [f"{way}={each}" for each in ("scale=0.5,-2", f"wide={2**40}", *given)]
    out = device.run(
        WITH_CONSTANTS, *flags, threads=1, buffers=[np.zeros(3, np.int64), np.int64(5)]
    )
    assert_same(out[0], expected)


def test_a_slot_that_depends_on_a_constant_is_asked_for(tmp_path):
    source = kernel("store i32 1, p1 %out", buffer("out", 9), constants=[("slot", "uint")])
    source = source.replace('location_index", i32 9', 'location_index", ptr addrspace(2) @slot')
    assert "function constant slot" in tools.refusal("-o", tmp_path / "out.spv", stdin=source)
    tools.air_opt("--constant=slot=4", "-o", tmp_path / "out.spv", stdin=source)
    assert "Binding 4" in tools.disassemble(tmp_path / "out.spv")


def test_stage_in(device):
    source = kernel(
        "store <4 x float> $(fmul <4 x float> %tint, %point), p1 %out[<4 x float>, %id]",
        OUT,
        air.value("point", "float4", "air.stage_in", "air.location_index", 0, 1),
        air.value("tint", "float4", "air.stage_in", "air.location_index", 1, 1),
        THREAD,
    )
    records = np.zeros(3, [("point", np.float32, 3), ("tint", np.uint8, 4)])
    records["point"], records["tint"] = np.arange(9).reshape(3, 3), [255, 51, 102, 204]
    layout = ["--stage-in=0=5:float3:0:16", "--stage-in=1=5:uchar4_normalized:12:16"]
    buffers = {0: np.zeros((3, 4), np.float32), 5: records.view(np.uint8)}
    out = device.run(source, *layout, threads=3, buffers=buffers)[0]
    assert_same(out, np.c_[records["point"], np.ones(3)] * [1, 0.2, 0.4, 0.8])


def test_long_row_of_ifs_is_written_in_groups(run, tmp_path):
    """Each if passes a sum on to the next, across the groups' ends."""
    body = "br label %after0\nafter0:\n%sum0 = add i32 0, 0\n"
    for step in range(1, 71):
        body += f"""
            br i1 $(icmp uge i32 %id, {step}), label %add{step}, label %after{step}
          add{step}:
            %more{step} = add i32 %sum{step - 1}, $(load i32, p1 %in)
            br label %after{step}
          after{step}:
            %sum{step} = phi i32 [%more{step}, %add{step}], [%sum{step - 1}, %after{step - 1}]
        """
    body += "store i32 %sum70, p1 %out[i32, %id]"
    source, module = kernel(body, buffer("out", 0), buffer("in", 1), THREAD), tmp_path / "row.spv"
    out = run(source, threads=80, buffers=[np.zeros(80, np.uint32), np.uint32([3])])[0]
    assert_same(out, 3 * np.minimum(np.arange(80), 70))
    tools.air_opt("-o", module, stdin=source)
    assert tools.disassemble(module).count("OpSwitch") == 9 + 2
