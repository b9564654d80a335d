"""WGSL gives in Chromium what its input gives elsewhere, or is refused by name."""

import re
from pathlib import Path

import numpy as np
import pytest

from compute import test_signatures
from harness import air, dispatches, drawing, glsl, programs, tools, web_sweep, webgpu, wgsl
from harness.air import THREAD, buffer

SHADERS = Path(__file__).parent / "shaders"
DATA = "layout(binding = 0) buffer Data { uint data[]; };"
LOCAL = air.builtin("id", "thread_position_in_threadgroup")
BARRIER = "call void @air.wg.barrier(i32 3, i32 1)"


@pytest.fixture
def dispatch(browser, cpu):
    """Runs a module of SPIR-V, or AIR's text, on one buffer."""

    def run(source, values, *flags, groups=(1,)):
        job = wgsl.Job(browser, {"0.0": values}, needs_more="--webgpu" in "".join(flags))
        job.dispatch(wgsl.translate(cpu.file(source), *flags), groups)
        return job.read_buffer("0.0")

    return run


@pytest.mark.parametrize("flags", ["-V", "-V -Os", "--target-env vulkan1.3 -g"])
@pytest.mark.parametrize("name", sorted(path.name for path in SHADERS.iterdir()))
def test_both_take_it(name, flags, browser, tmp_path):
    stage = wgsl.translate(glsl.build(SHADERS / name, tmp_path, *flags.split()))
    assert wgsl.chromium_objection(browser, stage) + wgsl.wgpu_objection(stage) == ""


@pytest.mark.parametrize("optimize", [False, True])
def test_functions(optimize, dispatch, vulkan, rng, tmp_path):
    module = glsl.build(SHADERS / "functions.comp", tmp_path, optimize=optimize)
    values = rng.integers(-100, 100, 4 * 160).astype(np.float32)
    expected = vulkan.run(module, groups=1, buffers={"0.0": values})["0.0"]
    np.testing.assert_allclose(dispatch(module, values), expected, rtol=2e-3, atol=2e-3)


def test_lookups(browser, vulkan, rng, recent_driver, tmp_path):
    def image(*shape):
        return rng.integers(0, 256, (*shape, 4), np.uint8)

    textures = {
        "0.0": ("", image(8, 8), image(4, 4), image(2, 2)),
        "0.1": ("shape=2d_array", image(3, 8, 8)),
    }
    rows, row = image(2, 8), image(8)
    samplers = {f"0.{n}": "mip=nearest,address=repeat" for n in range(4)}
    modules = [glsl.build(SHADERS / name, tmp_path) for name in ("quad.vert", "lookups.frag")]
    expected = vulkan.run(
        modules[1],
        *(f"--vertex-library={modules[0]}", "--vertices=4", "--primitive=triangle_strip"),
        *(f"--sampler={key}={state}" for key, state in samplers.items()),
        textures={
            **textures,
            "0.2": ("shape=1d_array", rows),
            "0.3": ("shape=1d", row),
            "color0": "format=rgba32f,size=8x8",
        },
    ).textures["color0"]
    job = wgsl.Job(browser, {}, {**textures, "0.2": rows[:, None], "0.3": row[None]}, samplers)
    np.testing.assert_allclose(job.draw(*map(wgsl.translate, modules), 8), expected, atol=1e-5)


@pytest.mark.parametrize("optimize", [False, True])
def test_jumps(optimize, dispatch, vulkan, tmp_path):
    source = f"""layout(local_size_x = 32) in; {DATA}
    uint search(uint x) {{
      for (uint i = 1;; i = x % 2 == 0 && i < 5 ? i * 2 : i + 1) {{
        switch (x % i) {{ case 3: return i; case 4: if (i < 9) continue; }}
        if (i > 20) return x;
      }}
    }}
    void main() {{
      uint id = gl_LocalInvocationIndex, a = id, b = 1;
      do {{
        uint old = a; a = b; b = old + 3;
        if (a % 5 == 0) continue;
        if (b % 7 == 0) break;
        b += search(a);
      }} while (a < 90 || b < 70);
      data[id] = a * 1000 + b;
    }}"""
    module, values = glsl.kernel(source, tmp_path, optimize), np.zeros(32, np.uint32)
    expected = vulkan.run(module, groups=1, buffers={"0.0": values})["0.0"]
    np.testing.assert_array_equal(dispatch(module, values), expected)


def test_padded_and_foreign_layouts(dispatch, tmp_path):
    source = """#extension GL_EXT_scalar_block_layout : require
    struct Inner { vec3 three; float one; };
    layout(binding = 0) buffer Data {
      layout(offset = 8) uint first; layout(offset = 32) Inner inner; layout(offset = 52) uint last;
    };
    void main() { last = first + uint(inner.three.z + inner.one); }"""
    values = np.arange(16, dtype=np.float32)
    values.view(np.uint32)[2] = 100
    assert dispatch(glsl.kernel(source, tmp_path), values).view(np.uint32)[13] == 121
    packed = source.replace("binding = 0", "binding = 0, scalar").replace("= 32", "= 36")
    assert dispatch(glsl.kernel(packed, tmp_path), values).view(np.uint32)[13] == 123


def test_constants_that_have_no_value_may_be_written(dispatch, tmp_path):
    source = f"""{DATA} layout(constant_id = 1) const uint zero = 0;
    void main() {{
      uint few[2] = uint[](data[0], 2);
      if (data[0] == 9) data[1] = data[1] / zero + (data[1] << 32 + zero) + few[zero + data[0]];
      data[0] = data[0] / 2 + zero;
    }}"""
    assert dispatch(glsl.kernel(source, tmp_path), np.uint32([8, 5])).tolist() == [4, 5]


def test_names_are_metals_and_stay_text(browser, cpu):
    names = ["loop", "min", "v0", "__x", "a b", "1st", "a_b", "vec4"]
    inputs = [buffer(f"b{n}", n) for n in range(len(names))]
    source = air.kernel(
        "\n".join(f"store i32 1, p1 %b{n}" for n in range(8)), *inputs, name="main0"
    )
    for number, name in enumerate(names):
        source = source.replace(f'!"b{number}"', f'!"{name}"')
    stage = wgsl.translate(cpu.file(source), "--group-size=1")
    for name in "loop_", "min_", "v0_", "x", "a_b", "global1st", "a_b_1", "vec4_":
        assert f"> {name}: array<u32>" in stage[0].read_text()
    assert stage[1]["entry_point"] == "main0" and not wgsl.chromium_objection(browser, stage)


def test_one_of_several_entry_points(dispatch, tmp_path):
    for name, type in ("first", "double"), ("second", "uint"):
        (file := tmp_path / f"{name}.comp").write_text(
            f"#version 450\nlayout(binding = 0) buffer D {{ {type} d; }};\n"
            "void main() { d += 2; }"
        )
        glsl.build(file, tmp_path, "-V", "-e", name, "--source-entrypoint", "main")
    tools.run("spirv-link", *sorted(tmp_path.glob("*.spv")), "-o", both := tmp_path / "both.spv")
    assert dispatch(both, np.uint32([1]), "--entry=second").tolist() == [3]
    assert "64-bit" in tools.refusal(both, "--emit=wgsl")


def test_barriers_under_what_shared_memory_says(dispatch):
    body = f"""
      store i32 $(load i32, p1 %data[i32, %id]), p3 @tile[i32, %id]
      {BARRIER}
      br label %start
    start:
      %turns = load i32, p3 @tile
      br i1 $(icmp ne i32 $(load i32, p1 %data[i32, 1]), 0), label %turn, label %done
    turn:
      %count = phi i32 [0, %start], [%next, %turn]
      %taken = load i32, p3 @tile[i32, $(and i32 $(add i32 %id, 1), 7)]
      {BARRIER}
      store i32 %taken, p3 @tile[i32, %id]
      {BARRIER}
      %next = add i32 %count, 1
      br i1 $(icmp ult i32 %next, %turns), label %turn, label %done
    done:
      store i32 $(load i32, p3 @tile[i32, %id]), p1 %data[i32, $(add i32 %id, 8)]"""
    prelude = "@tile = internal addrspace(3) global [8 x i32] undef"
    source = air.kernel(body, buffer("data", 0), LOCAL, prelude=prelude)
    values = np.arange(3, 19, dtype=np.uint32)
    np.testing.assert_array_equal(
        dispatch(source, values, "--group-size=8")[8:], np.roll(values[:8], -3)
    )


@pytest.mark.parametrize("optimize", [False, True])
def test_barriers_of_spirv(optimize, dispatch, tmp_path):
    source = f"""layout(local_size_x = 8) in; {DATA} shared uint sums[8], stride;
    void halve(uint by) {{
      uint id = gl_LocalInvocationIndex;
      if (id < by) sums[id] += sums[id + by];
      memoryBarrierShared();
      barrier();
    }}
    void main() {{
      if (data[8] == 0) return;
      sums[gl_LocalInvocationIndex] = data[gl_LocalInvocationIndex];
      if (gl_LocalInvocationIndex == 0) stride = data[8];
      barrier();
      for (uint by = stride; by > 0; by /= 2) halve(by);
      if (gl_LocalInvocationIndex == 0) data[9] = sums[0];
    }}"""
    values = np.uint32([*range(1, 9), 4, 0])
    assert dispatch(glsl.kernel(source, tmp_path, optimize), values)[9] == 36


@pytest.mark.parametrize(
    "body",
    [
        "for (uint by = 4; by > 0; by /= 2) { barrier(); if (id >= by) continue; ADD(by); }",
        """uint by; for (by = id; by < 8; by += 8) sums[by] += 0;
        for (by = 4; by > 0; by /= 2) { barrier(); if (id < by) ADD(by); }""",
        """for (uint by = halved(8); by > 0; by /= 2) {
          barrier(); if (halved(2 * id) < by) ADD(by);
        }""",
    ],
    ids=["continue", "reused-variable", "shared-helper"],
)
def test_barriers_that_all_reach(body, dispatch, tmp_path):
    source = f"""#define ADD(by) sums[id] += sums[id + by]
    layout(local_size_x = 8) in; {DATA} shared uint sums[8];
    uint halved(uint x) {{ return x / 2; }}
    void main() {{
      uint id = gl_LocalInvocationIndex;
      sums[id] = data[id];
      {body}
      if (id == 0) data[0] = sums[0];
    }}"""
    assert dispatch(glsl.kernel(source, tmp_path), np.arange(1, 9, dtype=np.uint32))[0] == 36


@pytest.mark.parametrize(
    "body",
    [
        "uint n = 1; for (int i = 0; i < 2; ++i) { if (n > 0) barrier(); n = id; }",
        "uint n = 1; while (data[0] > 0) { n = id; if (data[1] > 0) break; n = 1; } if (n > 0) barrier();",  # noqa: E501
        "uint n = 1; set(n, id); if (n > 0) barrier();",
        "uint n = 1; keep(id); if (kept > 0) barrier();",
    ],
    ids=["next-round", "break", "parameter", "global"],
)
def test_barriers_that_some_may_miss(body, tmp_path):
    source = f"""{DATA} uint kept;
    void set(out uint to, uint from) {{ to = from; }}
    void keep(uint from) {{ kept = from; }}
    void main() {{ uint id = gl_LocalInvocationIndex; {body} }}"""
    assert "may differ" in tools.refusal(glsl.kernel(source, tmp_path), "--emit=wgsl")


def test_memory_that_fits_exactly_is_spilled_only_for_a_broadcast(tmp_path):
    source = f"""{DATA} shared uint tile[4096];
    void main() {{ tile[data[0]] = 1; if (WHEN) barrier(); data[1] = tile[data[1]]; }}"""
    for when, spills in ("gl_WorkGroupID.x > 0", False), ("tile[1] > 0", True):
        module = glsl.kernel(source.replace("WHEN", when), tmp_path)
        assert ("spill" in tools.air_opt(module, "--emit=wgsl")) == spills


def test_packing_what_a_half_cannot_hold(dispatch, tmp_path):
    source = f"""layout(local_size_x = 8) in; {DATA}
    void main() {{
      float x = uintBitsToFloat(data[gl_LocalInvocationIndex]);
      data[gl_LocalInvocationIndex] = packHalf2x16(vec2(x, -x));
    }}"""
    values = np.float32([1.5, 65504, 65519, 65520, 1e6, -7e4, np.inf, np.nan])
    with np.errstate(over="ignore"):
        expected = np.float16(np.c_[values, -values]).ravel()
    packed = dispatch(glsl.kernel(source, tmp_path), values).view(np.float16)
    np.testing.assert_array_equal(packed, expected)


def test_swaps_and_signed_extremes(dispatch):
    order = "i32 0, i32 2, i1 true"
    body = f"""
      %own = sub i32 %id, 20
      %least = call i32 @air.atomic.global.min.s.i32(p1 %data, i32 %own, {order})
      %most = call i32 @air.atomic.global.max.s.i32(p1 %data[i32, 1], i32 %own, {order})
      %real = call float @air.atomic.global.add.f32(p1 %data[i32, 2], float 0.5, {order})"""
    result = dispatch(
        air.kernel(body, buffer("data", 0), THREAD),
        np.int32([5, -99, 0]),
        "--group-size=32",
        groups=(2,),
    )
    assert (*result[:2], result.view(np.float32)[2]) == (-20, 43, 32)


def test_threadgroup_memory_spills(dispatch, cpu):
    slot = "$(mul i32 {}, 600)"
    body = f"""
      store i32 $(load i32, p1 %data[i32, %place]), p3 @tile[i32, {slot.format("%id")}]
      {BARRIER}
      %mirrored = load i32, p3 @tile[i32, {slot.format("$(xor i32 %id, 7)")}]
      store i32 %mirrored, p1 %data[i32, %place]"""
    prelude = "@tile = internal addrspace(3) global [4800 x i32] undef"
    place = air.builtin("place", "thread_position_in_grid")
    source = air.kernel(body, buffer("data", 0), LOCAL, place, prelude=prelude)
    values = np.arange(24, dtype=np.uint32)
    result = dispatch(source, values, "--group-size=8", groups=(3,))
    np.testing.assert_array_equal(result, values ^ 7)
    flags = "--emit=wgsl", "--group-size=8"
    assert "19200 bytes" in tools.run(tools.AIR_OPT, *flags, stdin=source).stderr
    roomy = tools.air_opt(
        *flags, "--webgpu-limit=maxComputeWorkgroupStorageSize=32768", stdin=source
    )
    assert "var<workgroup>" in roomy and "spill" not in roomy


def test_discard_keeps_derivatives(browser, cpu, tmp_path):
    body = f"{drawing.DISCARD_ODD}\n%step = call <2 x float> @air.dfdx.v2f32(<2 x float> %uv)\n"
    wide = drawing.UV4.replace("%uv", "%step")
    file = cpu.file(drawing.full_screen(body + drawing.output(wide), buffer("seen", 0)))
    stages = [
        wgsl.translate(file, f"--entry={n}", to=tmp_path / f"{n}.wgsl") for n in ("screen", "shade")
    ]
    job = wgsl.Job(browser, {"seen": np.zeros(8, np.uint32)})
    assert job.draw(*stages, 8, 3)[0, :, 0].tolist() == [0.125, 0] * 4
    assert job.read_buffer("seen").tolist() == [1, 0] * 4


def test_subgroups_of_spirv(dispatch, tmp_path):
    source = f"""#extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_shader_subgroup_quad : require
    layout(local_size_x = 64) in; {DATA}
    void main() {{
      uint id = gl_LocalInvocationIndex, lane = gl_SubgroupInvocationID;
      bool isRight = subgroupAdd(1) == gl_SubgroupSize && subgroupExclusiveAdd(2) == 2 * lane;
      data[id] = isRight && subgroupMin(-int(lane)) == 1 - gl_SubgroupSize ? subgroupQuadSwapDiagonal(lane) ^ lane : 0;
    }}"""  # noqa: E501
    module = glsl.kernel(source, tmp_path)
    assert "--webgpu-feature=subgroups" in tools.refusal(module, "--emit=wgsl")
    assert (dispatch(module, np.zeros(64, np.uint32), "--webgpu-feature=subgroups") == 3).all()


def test_subgroups_of_booleans(dispatch, tmp_path):
    source = f"""#extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_shader_subgroup_quad : require
    layout(local_size_x = 64) in; {DATA}
    void main() {{
      bool isOdd = gl_SubgroupInvocationID % 2 == 1;
      bvec2 all = subgroupAnd(bvec2(isOdd, true));
      data[gl_LocalInvocationIndex] =
          uint(subgroupQuadSwapHorizontal(isOdd) != isOdd) + 2 * uint(all.x) + 4 * uint(all.y);
    }}"""
    module = glsl.kernel(source, tmp_path)
    assert (dispatch(module, np.zeros(64, np.uint32), "--webgpu-feature=subgroups") == 5).all()


def test_simd_groups_are_subgroups_where_no_lanes_wait(browser, cpu):
    total = "store i32 $(call i32 @air.simd_sum.u.i32(i32 %id)), p1 %data[i32, %id]"
    flags = "--group-size=32", "--webgpu-feature=subgroups"
    native = wgsl.translate(cpu.file(air.kernel(total, buffer("data", 0), THREAD)), *flags)
    assert "subgroupAdd" in native[0].read_text()
    assert native[1]["webgpu"]["requiredFeatures"] == ["subgroups"]
    # SwiftShader has four lanes, which the page tells; without that it takes the code.
    assert "exactly 32 lanes" in wgsl.chromium_objection(browser, native, needs_more=True)
    del native[1]["simd"]
    assert wgsl.chromium_objection(browser, native, needs_more=True) == ""
    waits = f"call void @air.simdgroup.barrier(i32 1, i32 4)\n{total}"
    emulated = wgsl.translate(cpu.file(air.kernel(waits, buffer("data", 0), THREAD)), *flags)
    assert emulated[1]["simd"] == {"mode": "emulated"}


def test_halves(cpu, rng):
    if "shader-f16" not in webgpu.device().features:
        pytest.skip("this lavapipe has no halves for wgpu")
    product = "$(fmul <2 x half> %a, %b)"
    limited = f"call <2 x half> @air.fmin.v2f16(<2 x half> {product}, <2 x half> <half 0xH7C00, half 0xH4000>)"  # noqa: E501
    source = cpu.file(air.map_kernel("<2 x half>", limited, "<2 x half>", "<2 x half>"))
    stage = wgsl.translate(source, "--group-size=32", "--webgpu-feature=shader-f16")
    assert "enable f16;" in stage[0].read_text()
    a, b = rng.uniform(0.5, 3, (2, 32, 2)).astype(np.float16)
    job = webgpu.Job({"0.0": a, "0.1": b, "0.2": np.zeros_like(a)})
    job.dispatch(stage, (1,))
    expected = np.minimum(a * b, np.float16([np.inf, 2])).ravel()
    np.testing.assert_array_max_ulp(job.read_buffer("0.2"), expected)


def test_clip_distances(browser, tmp_path):
    vertex = """out float gl_ClipDistance[1];
    void main() {
      gl_Position = vec4(2 * ivec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) - 1, 0, 1);
      gl_ClipDistance[0] = gl_Position.x;
    }"""
    module = glsl.shader(tmp_path, "a.vert", vertex)
    assert "clip-distances" in tools.refusal(module, "--emit=wgsl")
    white = glsl.shader(
        tmp_path, "a.frag", "layout(location = 0) out vec4 c; void main() { c = vec4(1); }"
    )
    stages = wgsl.translate(module, "--webgpu-feature=clip-distances"), wgsl.translate(white)
    assert wgsl.Job(browser, needs_more=True).draw(*stages, 2)[0, :, 0].tolist() == [0, 1]


def test_a_kill_in_a_helper_ends_its_callers_loop(browser, tmp_path):
    fragment = """layout(location = 0) out vec4 color;
    float advance(float t) { if (t > 8) discard; return t + 1; }
    void main() { float t = 0; while (t < gl_FragCoord.x * 4) t = advance(t); color = vec4(t); }"""
    modules = glsl.build(SHADERS / "quad.vert", tmp_path), glsl.shader(tmp_path, "a.frag", fragment)
    picture = wgsl.Job(browser).draw(*map(wgsl.translate, modules), 4)
    assert picture[0, :, 0].tolist() == [2, 6, 0, 0]


def test_spirv_is_flipped_once(browser, tmp_path):
    vertex = """layout(location = 0) out float y;
    void main() {
      y = gl_VertexIndex >> 1;
      gl_Position = vec4(2 * vec2(gl_VertexIndex & 1, y) - 1, 0, 1);
    }"""
    fragment = """layout(location = 0) in float y; layout(location = 0) out vec4 c;
    void main() { c = vec4(y); }"""
    module, shade = (
        glsl.shader(tmp_path, "a.vert", vertex),
        glsl.shader(tmp_path, "a.frag", fragment),
    )
    flags = "--target=webgpu", "--wgsl", "--flip-y", "--fit-wgsl"
    tools.air_opt(module, *flags, "-o", printed := tmp_path / "flipped.mlir")
    for given, rows in (
        ([module], [0.75, 0.25]),
        ([module, "--flip-y"], [0.25, 0.75]),
        ([printed], [0.25, 0.75]),
    ):
        picture = wgsl.Job(browser).draw(wgsl.translate(*given), wgsl.translate(shade), 2)
        assert picture[:, 0, 0].tolist() == rows


@pytest.mark.parametrize(
    ("body", "flags", "message"),
    [
        ("gl_PointSize = 1;", [], ""),
        ("gl_PointSize = 2;", [], "one pixel"),
        ("", ["--interpolation=9=flat"], "no output has the location 9"),
    ],
)
def test_warnings_of_a_vertex_function(body, flags, message, tmp_path):
    module = glsl.shader(tmp_path, "a.vert", f"void main() {{ gl_Position = vec4(1); {body} }}")
    said = tools.run(tools.AIR_OPT, module, "--emit=wgsl", *flags).stderr
    assert message in said and bool(said) == bool(message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "out float gl_ClipDistance[8]; layout(location = 14) out float last;"
            "void main() { gl_Position = vec4(1); gl_ClipDistance[7] = last = 1; }",
            "maxInterStageShaderVariables of 17",
        ),
        (
            "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
            "void main() { gl_Position = vec4(subgroupAdd(gl_VertexIndex)); }",
            "subgroups in a vertex function",
        ),
    ],
)
def test_refused_vertex_functions(text, message, tmp_path):
    flags = "--emit=wgsl", "--webgpu-feature=clip-distances,subgroups"
    assert message in tools.refusal(glsl.shader(tmp_path, "a.vert", text), *flags)


@pytest.mark.parametrize(
    ("lookup", "is_fixed"),
    [("textureOffset(row, 0.5, n)", True), ("texelFetch(row, 0, n + 1)", False)],
)
def test_a_constant_is_fixed_only_where_it_must_be(lookup, is_fixed, tmp_path):
    fragment = f"""layout(constant_id = 0) const int n = 1;
    layout(binding = 0) uniform sampler1D row;
    layout(location = 0) out vec4 color; void main() {{ color = {lookup}; }}"""
    done = tools.run(tools.AIR_OPT, glsl.shader(tmp_path, "a.frag", fragment), "--emit=wgsl")
    assert ("is fixed" in done.stderr) == is_fixed != ("override n" in done.stdout)


def test_two_sources(tmp_path):
    fragment = """layout(location = 0, index = 0) out vec4 color;
    layout(location = 0, index = 1) out vec4 weight;
    void main() { color = vec4(1); weight = vec4(0.2, 0.4, 0.6, 0.8); }"""
    module = glsl.shader(tmp_path, "a.frag", fragment)
    assert "dual-source-blending" in tools.refusal(module, "--emit=wgsl")
    stage = wgsl.translate(module, "--webgpu-feature=dual-source-blending")
    vertex = wgsl.translate(glsl.build(SHADERS / "quad.vert", tmp_path))
    factors = {"src_factor": "src1", "dst_factor": "zero", "operation": "add"}
    picture = webgpu.Job().draw(vertex, stage, 1, {"color": factors, "alpha": factors})
    assert picture.ravel().tolist() == [51, 102, 153, 204]


@pytest.mark.parametrize(("format", "access", "tier"), [("r16f", "writeonly", 1), ("rgba8", "", 2)])
def test_format_tiers(format, access, tier, browser, tmp_path):
    texel = "vec4(1)" if access else "imageLoad(image, ivec2(1))"
    source = f"""layout(binding = 0, {format}) {access} uniform image2D image;
    void main() {{ imageStore(image, ivec2(0), {texel}); }}"""
    module, feature = glsl.kernel(source, tmp_path), f"texture-formats-tier{tier}"
    assert feature in tools.refusal(module, "--emit=wgsl")
    stage = wgsl.translate(module, f"--webgpu-feature={feature}")
    assert stage[1]["webgpu"]["requiredFeatures"] == [feature]
    # SwiftShader has neither tier, so this shows only that the feature is needed.
    assert "format" in wgsl.chromium_objection(browser, stage).lower()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "layout(local_size_x = 512) in; void main() {}",
            "maxComputeInvocationsPerWorkgroup of 512",
        ),
        ("void main() { if (gl_LocalInvocationIndex > data[0]) return; barrier(); }", "may differ"),
        (
            "void main() { data[1] = 1; groupMemoryBarrier(); data[2] = atomicAdd(data[0], 1); }",
            "no fence",
        ),
        ("void main() { for (;;) ++data[0]; }", "cannot end"),
        ("void main() {" + "if (data[0]-- > 0) {" * 70 + "}" * 71, "cannot nest more than 60"),
        ("void main() { uint all[17000]; all[data[0]] = 1; data[1] = all[5]; }", "65536 bytes"),
        ("uvec4 all[4097]; void main() { all[data[0]].x = 1; data[1] = all[5].x; }", "65536 bytes"),
        ("shared uvec2 pair; void main() { atomicAdd(pair.x, 1); }", "in no vector"),
    ],
)
def test_refused_by_name(text, message, tmp_path):
    assert message in tools.refusal(glsl.kernel(DATA + text, tmp_path), "-o", tmp_path / "a.wgsl")
    assert not (tmp_path / "a.wgsl").exists()


def test_options_that_contradict_it(tmp_path):
    module = glsl.kernel(DATA + "void main() {}", tmp_path)
    assert "--target=webgpu" in tools.refusal(module, "--emit=wgsl", "--target=vulkan1.2")
    flags = "--target=webgpu", "--emit=spirv", "--webgpu-feature=subgroups"
    assert "--emit=wgsl" in tools.refusal(module, *flags)


def test_printed_steps_continue_to_the_same_text(cpu):
    source = cpu.file(programs.Program(2, simd=True).text())
    flags = "--target=webgpu", "--wgsl", "--group-size=64", "--assume-no-alias"
    tools.air_opt(source, *flags, "--lower-air", "-o", printed := cpu.folder / "fitted.mlir")
    assert tools.air_opt(printed, "--emit=wgsl") == tools.air_opt(source, *flags, "--emit=wgsl")


PLAIN_ROWS = [
    row
    for row in test_signatures.ROWS
    if not re.search(r"texture|depth|sampler|dfd|fwidth|discard|lifetime|table|_command", row[0])
]


@pytest.mark.parametrize("part", range(4))
def test_intrinsics(part, browser, cpu, vulkan, rng, full):
    for name, result, operands in PLAIN_ROWS[part :: 4 if full else 24]:
        case = test_signatures.Case(name, result, operands, rng)
        flags = [
            "--groups=1",
            f"--group-size={32 if 'simdgroup_' in name else 64}",
            "--constant=flag=1",
        ]
        job = dispatches.of_source(cpu, case.kernel(), case.buffers, flags)
        assert web_sweep.run(browser, vulkan, job) == "equal", name


@pytest.mark.parametrize("seed", range(9))
def test_random_kernels(seed, browser, cpu, vulkan):
    assert web_sweep.compare_program(browser, cpu, vulkan, seed) == "equal"
