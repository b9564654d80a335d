"""What WebGPU has in another form than Vulkan or Metal, as SPIR-V on wgpu and as WGSL."""

from pathlib import Path

import numpy as np
import pytest

from harness import air, drawing, glsl, tools, webgpu, wgsl
from harness.air import THREAD, buffer

SHADERS = Path(__file__).parent / "shaders"
SIZE = 8


def screen(web, source, folder, *flags):
    """The two stages of a module of `drawing.full_screen`."""
    stages = []
    for name in ("screen", "shade"):
        (folder / f"{name}.ll").write_text(source)
        stages.append(web.rewrite(folder / f"{name}.ll", f"--entry={name}", *flags))
    return stages


def test_blocks_and_arrays_of_varyings(web, tmp_path):
    shared = "Parts { vec2 pair; flat int count; layout(location = 5) float list[2]; } parts;"
    vertex = f"""layout(location = 1) out {shared}
    layout(location = 8) out mat2 turn;
    void fill() {{ parts.pair = vec2(1, 2); parts.count = gl_InstanceIndex - 3; }}
    void main() {{
      gl_Position = vec4(2 * ivec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) - 1, 0, 1);
      fill();
      for (int i = 0; i < 2; ++i) parts.list[i] = 10 + i;
      turn = mat2(1, 2, 3, 4);
    }}"""
    fragment = f"""layout(location = 1) in {shared}
    layout(location = 8) in mat2 turn;
    layout(location = 0) out vec4 color;
    float pick() {{ return parts.list[int(gl_FragCoord.x)]; }}
    void main() {{ color = vec4(turn * parts.pair, parts.count, pick()); }}"""
    stages = [
        web.rewrite(glsl.shader(tmp_path, *each))
        for each in (("a.vert", vertex), ("a.frag", fragment))
    ]
    assert sorted(p["location"] for p in stages[0][1]["outputs"] if "location" in p) == [
        *(1, 2, 5, 6, 8, 9)
    ]
    np.testing.assert_allclose(web.Job().draw(*stages, 2)[0], [[7, 10, -3, 10], [7, 10, -3, 11]])


def test_two_views_of_one_buffer(web, tmp_path):
    source = """layout(binding = 0) buffer Words { uint words[]; };
    layout(binding = 0) readonly buffer Pairs { vec2 pairs[]; };
    void main() { words[0] = uint(pairs[1].x + pairs[1].y); }"""
    assert web.dispatch(glsl.kernel(source, tmp_path), np.float32([0, 0, 3, 4])).view("u4")[0] == 7


def test_whole_struct_with_an_atomic_member(web, tmp_path):
    source = """struct Tally { uint count; vec2 sum; };
    layout(binding = 0) buffer Data { Tally first, second; };
    shared Tally own;
    void main() {
      atomicAdd(first.count, 5);
      own = first;
      atomicMax(own.count, 7);
      second = own;
    }"""
    values = np.uint32([1, 0, 2, 3, 0, 0, 0, 0])
    assert web.dispatch(glsl.kernel(source, tmp_path), values).tolist() == [6, 0, 2, 3, 7, 0, 2, 3]


def test_selected_composites_and_quantized_floats(web, tmp_path):
    text = tools.disassemble(
        glsl.kernel(
            """layout(binding = 0) buffer Data { float data[]; };
            void main() {
              mat2 one = mat2(data[0]), other = mat2(data[1]);
              data[0] = (data[2] > 0 ? one : other)[1][1];
              for (int i = 1; i < 7; ++i) data[i] = -data[i];
            }""",
            tmp_path,
        )
    )
    assert "OpSelect %mat2v2float" in text
    (tmp_path / "a.spvasm").write_text(text.replace("OpFNegate", "OpQuantizeToF16"))
    tools.run("spirv-as", "--target-env", "vulkan1.2", tmp_path / "a.spvasm", "-o", tmp_path / "a")
    values = np.float32([5, 1 + 2**-12, -1e-6, -1e5, np.nan, 65504, np.inf])
    expected = [1 + 2**-12, 1, 0, -np.inf, np.nan, 65504, np.inf]
    np.testing.assert_array_equal(web.dispatch(tmp_path / "a", values), expected)


def test_texture_buffer(web, tmp_path):
    source = """layout(binding = 0) buffer Data { uint data[]; };
    layout(binding = 1) uniform usamplerBuffer texels;
    void main() { for (int i = 0; i < textureSize(texels); ++i) data[i] = texelFetch(texels, i).y; }
    """
    stage = web.rewrite(glsl.kernel(source, tmp_path))
    (binding,) = next(each["bindings"] for each in stage[1]["resources"] if each["binding"] == 1)
    texels = np.arange(24, dtype=np.uint32).reshape(2, 3, 4)
    for constants, count in ({}, 6), ({str(binding["texels_spec_id"]): 5}, 5):
        job = web.Job({"0.0": np.zeros(6, np.uint32)}, {"0.1": texels}, constants=constants)
        job.dispatch(stage, (1,))
        assert job.read_buffer("0.0").tolist() == [*range(1, 4 * count, 4), *[0] * (6 - count)]


def test_framebuffer_fetch(web, rng, tmp_path):
    behind = air.value("behind", "float4", "air.render_target", 0)
    source = drawing.full_screen(drawing.output("$(fmul <4 x float> %behind, %behind)"), behind)
    stages = screen(web, source, tmp_path)
    (resource,) = stages[1][1]["resources"]
    assert resource["bindings"][0]["copy_of_attachment"] == 0
    copy = rng.random((SIZE, SIZE, 4), np.float32)
    picture = web.Job(textures={"1.192": copy}).draw(*stages, SIZE)
    np.testing.assert_array_equal(picture, copy * copy)


@pytest.mark.parametrize("how", ["flat", "center no_perspective", "centroid perspective"])
def test_a_vertex_function_interpolates_as_its_library_reads(web, how, tmp_path):
    uv = air.varying("uv", "float2", *how.split())
    shade = air.entry("fragment", "shade", drawing.output(drawing.UV4), [uv], [air.color()])
    picture = web.Job().draw(*screen(web, air.module(drawing.SCREEN, shade), tmp_path), 2)
    assert picture[0, :, 0].tolist() == ([0, 0] if how == "flat" else [0.25, 0.75])


def test_the_view_is_a_constant(web, tmp_path):
    fragment = """#extension GL_EXT_multiview : require
    layout(location = 0) out vec4 color;
    void main() { color = vec4(gl_ViewIndex); }"""
    stage = web.rewrite(glsl.shader(tmp_path, "a.frag", fragment))
    assert (
        web.Job().draw(web.rewrite(glsl.build(SHADERS / "quad.vert", tmp_path)), stage, 1).max()
        == 0
    )
    if stage[0].suffix == ".wgsl":
        job = web.Job(constants={str(stage[1]["view_spec_id"]): 2})
        assert job.draw(web.rewrite(tmp_path / "quad.vert.spv"), stage, 1).min() == 2


ZERO, BORDER, WHITE = 0, 4, 2 << 56
STATES = {
    "nearest": 0,
    "linear": drawing.LINEAR,
    "linear-levels": drawing.LINEAR | 2 << 13,
    "nearest-level": drawing.LINEAR | 1 << 13,
    "two-filters": 1 << 11,
}


@pytest.mark.parametrize("filters", STATES)
@pytest.mark.parametrize(
    "modes", [ZERO * 0o111, BORDER * 0o101 | 0o010 | WHITE], ids=["zero", "white"]
)
@pytest.mark.parametrize("verb", ["implicit", "level", "offset", "gather"])
def test_borders(browser, cpu, verb, modes, filters, rng, tmp_path):
    scaled = "$(fmul <2 x float> %uv, <float 1.75, float 1.5>)"
    at = f"$(fsub <2 x float> {scaled}, <float 0.4296875, float 0.2734375>)"
    gathered = "p1 %image", "p2 @fixed", f"<2 x float> {at}", "i1 true, <2 x i32> zeroinitializer"
    value = {
        "implicit": drawing.sample("%image", "@fixed", at),
        "level": drawing.sample("%image", "@fixed", at, lod="i1 true, float 1.25"),
        "offset": drawing.sample("%image", "@fixed", at, offset="<i32 1, i32 -2>"),
        "gather": drawing.texel("gather_texture_2d.v4f32", *gathered, "i32 1, i32 0"),
    }[verb]
    prelude = air.constexpr_sampler("fixed", 0x7BFF0000080000 | modes | STATES[filters])
    source = drawing.full_screen(drawing.output(value), air.texture("image", 0), prelude=prelude)
    image = ("", *(rng.integers(0, 256, (n, n, 4), np.uint8) for n in (8, 4, 2)))
    expected = drawing.draw(cpu, source, textures={0: image}).textures["color0"]
    file = cpu.file(source)
    stages = [
        wgsl.translate(file, f"--entry={n}", to=tmp_path / f"{n}.wgsl") for n in ("screen", "shade")
    ]
    picture = wgsl.Job(browser, textures={"image": image}).draw(*stages, SIZE)
    np.testing.assert_allclose(picture, expected, atol=0.01)


def many_buffers():
    """Adds up fourteen buffers, four of them constants, into two."""
    inputs = [buffer(f"b{n}", n, space=2 if n > 11 else 1, reference=n > 11) for n in range(16)]
    total = "0"
    for n in range(2, 16):
        total = f"$(add i32 {total}, $(load i32, {'p2' if n > 11 else 'p1'} %b{n}[i32, {0 if n > 11 else '%id'}]))"  # noqa: E501
    body = (
        f"%sum = freeze i32 {total}\nstore i32 %sum, p1 %b0[i32, %id]\nstore i8 7, p1 %b1[i8, %id]"
    )
    return air.kernel(body, *inputs, THREAD)


def test_more_buffers_than_a_stage_has(browser, cpu, rng):
    buffers = {n: rng.integers(0, 999, 4, np.uint32) for n in range(16)}
    source = cpu.file(many_buffers())
    stage = wgsl.translate(source, "--group-size=4")
    limits = stage[1]["webgpu"]["requiredLimits"]
    assert (
        limits["maxStorageBuffersPerShaderStage"],
        limits["maxUniformBuffersPerShaderStage"],
    ) == (8, 4)
    job = wgsl.Job(browser, buffers)
    job.dispatch(stage, (1,))
    expected = sum(buffers[n] if n < 12 else buffers[n][0] for n in range(2, 16))
    np.testing.assert_array_equal(job.read_buffer(0), expected)
    assert job.read_buffer(1)[0] == 0x07070707

    tools.air_opt(source, *webgpu.OPTIONS[:2], "-o", module := cpu.folder / "web.spv")
    assert webgpu.objection(module, True) == ""
    raised = wgsl.translate(
        source, "--group-size=4", "--webgpu-limit=maxStorageBuffersPerShaderStage=16"
    )
    assert [each["bindings"][0]["binding"] for each in raised[1]["resources"]] == list(range(16))
