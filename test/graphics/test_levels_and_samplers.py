"""Mip levels, sampler states and reads outside a texture, down to known texels."""

import json

import numpy as np
import pytest

from harness import air, tools
from harness.air import THREAD, buffer, constexpr_sampler, kernel, sampler, texture
from harness.arrays import assert_same
from harness.drawing import (
    LINEAR,
    NEAREST,
    PIXEL_COORDINATES,
    draw,
    full_screen,
    output,
    sample,
    texel,
    vector,
)

pytestmark = pytest.mark.usefixtures("recent_driver")

OUT, IMAGE, SAMPLER = buffer("out", 0), texture("image", 0), sampler("sampler", 0)
ORIGIN = "<2 x i32> zeroinitializer"
ROW = "$(insertelement <2 x i32> zeroinitializer, i32 %id, i32 0)"


def texels(device, value, count, *inputs, flags=(), prelude="", dtype=np.float32, **job):
    """The four channels that each thread finds."""
    lanes = "<4 x float>" if dtype == np.float32 else "<4 x i32>"
    body = f"store {lanes} {value}, p1 %out[{lanes}, %id]"
    source = kernel(body, OUT, *inputs, THREAD, prelude=prelude)
    return device.run(source, *flags, threads=count, buffers=[np.zeros((count, 4), dtype)], **job)[
        0
    ]


@pytest.mark.parametrize("flags", [[], ["--guard-bounds"]], ids=["plain", "guarded"])
def test_each_thread_writes_its_own_level(flags, device):
    """The fourth level is not there, and its write must reach no other."""
    value = f"<4 x i32> {vector('i32', '$(add i32 %id, 10)', 0, 0, 0)}"
    read = texel("read_texture_2d.u.v4i32", "p1 %image", ORIGIN, "i32 %id, i32 3", type="<4 x i32>")
    body = f"""
      call void @air.write_texture_2d.u.v4i32(p1 %image, {ORIGIN}, {value}, i32 %id, i32 3)
      call void @air.wg.barrier(i32 4, i32 1)
      store i32 $(extractelement <4 x i32> {read}, i32 0), p1 %out[i32, %id]
      store i32 $(call i32 @air.get_num_mip_levels_texture_2d(p1 %image)), p1 %out[i32, 4]"""
    source = kernel(body, OUT, texture("image", 0, texel="uint", access="read_write"), THREAD)
    levels = ("", *(np.zeros((1, width), np.uint32) for width in (4, 2, 1)))
    job = {"threads": 4, "group": 4, "buffers": [np.zeros(5, np.uint32)], "textures": {0: levels}}
    assert device.run(source, *flags, **job)[0].tolist() == [10, 11, 12, 0, 3]


def test_a_level_that_webgpu_binds_apart(vulkan):
    value = f"<4 x i32> {vector('i32', 7, 0, 0, 0)}"
    read = texel("read_texture_2d.u.v4i32", "p1 %image", ORIGIN, "i32 %id, i32 3", type="<4 x i32>")
    body = f"""
      call void @air.write_texture_2d.u.v4i32(p1 %image, {ORIGIN}, {value}, i32 1, i32 3)
      call void @air.wg.barrier(i32 4, i32 1)
      store i32 $(extractelement <4 x i32> {read}, i32 0), p1 %out[i32, %id]"""
    source = kernel(body, OUT, texture("image", 0, texel="uint", access="read_write"), THREAD)
    levels = ("", *(np.full((1, width), width, np.uint32) for width in (4, 2, 1)))
    job = {"threads": 3, "group": 3, "buffers": [np.zeros(3, np.uint32)], "textures": {0: levels}}
    flags = ["--target=webgpu", "--storage-format=32=r32ui"]
    assert vulkan.run(source, *flags, **job)[0].tolist() == [4, 7, 1]


@pytest.mark.parametrize(
    ("state", "first", "second"),
    [("mip=nearest,max_lod=0", 1, 0), ("mip=nearest", 0, 1), ("mip=linear", 0.25, 0.75)],
)
def test_a_run_time_offset_is_in_texels_of_each_level(state, first, second, device):
    fine, coarse = np.arange(8, dtype=np.float32), np.float32([100, 200, 300, 400])
    at = "<float 0.0625, float 0.5>"
    value = sample("%image", "%sampler", at, offset=ROW, lod="i1 true, float 0.75")
    job = {"textures": {0: ("", fine[None], coarse[None])}, "flags": [f"--sampler=0={state}"]}
    red = texels(device, value, 4, IMAGE, SAMPLER, **job)[:, 0]
    assert_same(red, first * fine[:4] + second * coarse)


@pytest.mark.parametrize("bound", [False, True], ids=["constexpr", "bound"])
@pytest.mark.parametrize("width", [41, 1000])
def test_whole_pixel_coordinates_name_their_texel(width, bound, device):
    at = vector("float", "$(uitofp i32 %id to float)", 0.0)
    value = sample("%image", "%sampler" if bound else "@pixels", at)
    row = np.arange(width, dtype=np.float32)
    job = {"prelude": constexpr_sampler("pixels", NEAREST | PIXEL_COORDINATES)}
    job["flags"] = ["--sampler=0=coord=pixel"]
    red = texels(device, value, width, IMAGE, SAMPLER, textures={0: row[None]}, **job)[:, 0]
    assert red.tolist() == row.tolist()


def test_one_bound_sampler_compares_and_does_not(device):
    place = "<2 x float> splat (float 0.5)"
    rest = f"i1 true, {ORIGIN}, i1 true, float 0.0, float 0.0, i32 0"
    handles = "p1 %image, p2 %sampler, i32 1"
    plain = texel("sample_depth_2d.f32", handles, place, rest, type="float")
    lit = texel("sample_compare_depth_2d.f32", handles, place, "float 0.125", rest, type="float")
    job = {"textures": {0: "format=depth32f,size=1x1,f32:0.25"}}
    inputs = texture("image", 0, "depth2d"), SAMPLER
    value = vector("float", plain, lit, 0.0, 0.0)
    found = texels(device, value, 1, *inputs, flags=["--sampler=0=compare=less"], **job)
    assert found[0, :2].tolist() == [0.25, 1]


def test_a_bound_border_is_an_integer_for_an_integer_texture(device):
    rest = f"i1 true, {ORIGIN}, i1 true, float 0.0, float 0.0, i32 0"
    operands = "p1 %image, p2 %sampler, <2 x float> splat (float 3.0)", rest
    value = texel("sample_texture_2d.s.v4i32", *operands, type="<4 x i32>")
    job = {"flags": ["--sampler=0=address=clamp_to_border,border=opaque_black"], "dtype": np.int32}
    inputs = texture("image", 0, texel="int"), SAMPLER
    found = texels(device, value, 1, *inputs, textures={0: "format=rgba32i,size=1x1"}, **job)
    assert found.tolist() == [[0, 0, 0, 1]]


def test_a_sampler_of_air_1_is_its_state(device):
    state = (NEAREST | LINEAR) - (1 << 63)
    value = sample("%image", f"inttoptr (i64 {state} to p2)", "splat (float 0.625)")
    assert_same(texels(device, value, 1, IMAGE, textures={0: np.float32([[4, 8]])})[0, 0], 7)


@pytest.mark.parametrize(("format", "alpha"), [("rg32f", 1), ("rgba32f", 0)])
@pytest.mark.parametrize("access", ["read", "read_write"])
def test_a_guarded_read_outside_has_the_formats_alpha(access, format, alpha, device):
    value = texel("read_texture_2d.v4f32", f"p1 %image, <2 x i32> {ROW}, i32 0, i32 1")
    job = {"flags": ["--guard-bounds"], "textures": {40: f"format={format},size=1x1,fill=1:1:1:1"}}
    found = texels(device, value, 2, texture("image", 40, access=access), **job)
    assert found[1].tolist() == [0, 0, 0, alpha]


@pytest.mark.parametrize(
    ("state", "expected"), [("mip=nearest", 1.585), ("mip=linear,max_lod=1", 1), ("", 0)]
)
def test_the_clamped_level_keeps_its_fraction(state, expected, device):
    at = "$(fmul <2 x float> %uv, splat (float 3.0))"
    call = f"air.calculate_clamped_lod_texture_2d(p1 %image, p2 %sampler, <2 x float> {at}, i32 0)"
    source = full_screen(
        output(vector("float", f"$(call float @{call})", 0.0, 0.0, 0.0)), IMAGE, SAMPLER
    )
    levels = ("", *(np.zeros((size, size), np.float32) for size in (8, 4, 2, 1)))
    drawn = draw(device, source, f"--sampler=0={state}".rstrip("="), textures={0: levels})
    np.testing.assert_allclose(drawn.textures["color0"][..., 0], expected, atol=0.1)


def features(source, folder):
    tools.air_opt("-", "-o", folder / "out.spv", f"--reflect={folder}/out.json", stdin=source)
    return json.loads((folder / "out.json").read_text())["features"]


@pytest.mark.parametrize("size", [1.0, 4.0])
def test_only_a_large_point_needs_its_feature(size, tmp_path):
    body = output("zeroinitializer", "position") + "\n" + output(size, "size", "float")
    outputs = [air.POSITION, air.builtin("size", "point_size", "float")]
    source = air.module(air.entry("vertex", "dot", body, [], outputs))
    assert ("largePoints" in features(source, tmp_path)) == (size > 1)


def test_coverage_after_the_depth_test(tmp_path):
    mask = air.value("mask", "uint", "air.sample_mask_in", "air.post_depth_coverage")
    body = output("%mask", "color0_0", "i32")

    def shader(*inputs, attributes=("early_fragment_tests",)):
        entry = air.entry("fragment", "shade", body, inputs, [air.color(0, "uint")], attributes)
        return air.module(entry)

    features(shader(mask), tmp_path)
    assert "PostDepthCoverage" in tools.disassemble(tmp_path / "out.spv")
    assert "early" in tools.refusal("-", "--lower-air", stdin=shader(mask, attributes=()))
    body = output("$(add i32 %mask, %sample)", "color0_0", "i32")
    each_sample = shader(mask, air.builtin("sample", "sample_id"))
    assert "sample mask" in tools.refusal("-", "--lower-air", stdin=each_sample)
