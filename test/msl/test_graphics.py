"""What SPIRV-Cross would print wrong in a fragment function that stands in for the original."""

import re

import pytest

from harness import air, metal, tools
from harness.drawing import (
    COLOR,
    LINEAR,
    NEAREST,
    PIXEL_COORDINATES,
    full_screen,
    output,
    sample,
    vector,
)

FLAGS = "--entry=shade", "--emit=msl"


def sampling(state, offset="zeroinitializer"):
    inputs = air.texture("image", 0), air.buffer("offset", 0, "int2", space=2, reference=True)
    body = output(sample("%image", "@fixed", offset=offset))
    return full_screen(body, *inputs, prelude=air.constexpr_sampler("fixed", state))


def test_constexpr_sampler_keeps_pixel_coordinates():
    msl = tools.air_opt(*FLAGS, stdin=sampling(NEAREST | LINEAR | PIXEL_COORDINATES))
    assert "(coord::pixel, filter::linear);" in msl and ", in.uv)" in msl


@pytest.mark.parametrize(("mode", "name"), [(0, "clamp_to_zero"), (4, "clamp_to_border")])
def test_a_transparent_border_is_not_zero(mode, name):
    """They differ in the alpha of a format that has none."""
    state = NEAREST & ~0o777 | mode * 0o111
    assert f"(address::{name}" in tools.air_opt(*FLAGS, stdin=sampling(state))


def test_a_bool_varying_stays_one(tmp_path):
    body = output("$(select i1 %on, <4 x float> %position, <4 x float> zeroinitializer)")
    on = air.value("on", "bool", "air.fragment_input", "user(on)", "air.flat")
    tools.air_opt(*FLAGS, "-o", file := tmp_path / "out.metal", stdin=full_screen(body, on))
    metal.check_syntax([file], tmp_path)
    assert "bool on [[user(on), flat]]" in file.read_text()


def test_bicubic_sampler_is_refused():
    assert "bicubic" in tools.refusal(*FLAGS, stdin=sampling(NEAREST | 2 << 9))


def test_run_time_offset_stays_an_offset():
    msl = tools.air_opt(*FLAGS, stdin=sampling(NEAREST, "$(load <2 x i32>, p2 %offset)"))
    assert re.search(r"image\.sample\(\w+, in\.uv, int2\(", msl)


def test_interpolation_offset_keeps_its_origin():
    at = "<2 x float> <float 0.25, float 0.75>"
    value = f"$(call float @air.interpolate_offset_perspective.f32(p1 %pulled, {at}))"
    role = "air.fragment_input", "user(pulled)", "air.interpolation_function", "air.perspective"
    pulled = air.Argument("pulled", "p1", "float", role)
    source = full_screen(output(vector("float", value, 0.0, 0.0, 0.0)), pulled)
    msl = tools.air_opt(*FLAGS, stdin=source)
    assert "interpolant<float, interpolation::perspective> pulled [[user(pulled)]]" in msl
    assert "in.pulled.interpolate_at_offset((float2(0.25, 0.75) - float2(0.5)) + 0.5)" in msl


def test_varyings_keep_the_names_that_they_link_by():
    names = "color0_0", "level", "distance"
    inputs = [
        air.Argument(
            f"v{i}", "float", "float", ("air.fragment_input", f"generated({name})", "air.flat")
        )
        for i, name in enumerate(names)
    ]
    source = full_screen(output(vector("float", "%v0", "%v1", "%v2", 0.0)), *inputs)
    for i, name in enumerate(names):
        source = source.replace(f'!"v{i}"', f'!"{name}"')
    assert "float4(in.color0_0, in.level, in.distance, 0.0)" in tools.air_opt(*FLAGS, stdin=source)


def test_position_stays_at_the_centre_of_a_pixel_that_is_shaded_by_sample():
    value = vector("float", "$(uitofp i32 %sample to float)", 0.0, 0.0, 0.0)
    body = output(f"$(fadd <4 x float> %position, {value})")
    source = full_screen(body, air.builtin("sample", "sample_id"))
    assert "get_sample_position" not in tools.air_opt(*FLAGS, stdin=source)
    assert "GL.Floor" in tools.air_opt("--entry=shade", "--lower-air", stdin=source)


def test_sample_mask_is_assigned_as_a_scalar():
    outputs = COLOR, air.value("mask", "uint", "air.sample_mask")
    source = full_screen(output("%position") + "\n%mask = add i32 0, 5", outputs=outputs)
    assert "out.mask = 5u;" in tools.air_opt(*FLAGS, stdin=source)
