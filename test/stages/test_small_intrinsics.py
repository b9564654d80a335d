"""Sample positions, per-vertex values, getters, and conversions with a rounding mode."""

import numpy as np
import pytest

from harness import air, drawing, tools

#: Vulkan's standard locations, in sixteenths of a pixel.
SAMPLES = {1: [8, 8], 4: [6, 2, 14, 6, 2, 10, 10, 14]}


@pytest.mark.parametrize("count", SAMPLES)
def test_sample_positions(device, count):
    body = "\n".join(
        f"store <2 x float> $(call <2 x float> @air.get_sample_position.v2f32(i32 {n}, i32 0)), "
        f"p1 %out[<2 x float>, {n}]"
        for n in range(count)
    )
    source = drawing.full_screen(f"{body}\n{drawing.output(drawing.UV4)}", air.buffer("out", 0))
    target = {"color0": f"shape=2d_ms,samples={count},size=1x1" if count > 1 else "size=1x1"}
    result = drawing.draw(device, source, buffers=[np.zeros(2 * count, "f4")], textures=target)
    np.testing.assert_array_equal(result[0] * 16, SAMPLES[count])


def test_per_vertex_values(device):
    values = [f"$(call <2 x float> @air.get_vertex_value.v2f32(p1 %uv, i32 {n}))" for n in (1, 2)]
    both = f"$(shufflevector <2 x float> {values[0]}, <2 x float> {values[1]}, <4 x i32> <i32 0, i32 1, i32 2, i32 3>)"  # noqa: E501
    corners = air.Argument("uv", "p1", "float2", air.varying("uv", "float2", "vertex_value").role)
    shade = air.entry("fragment", "shade", drawing.output(both), [corners], [air.color()])
    source = air.module(drawing.SCREEN, shade)
    result = drawing.draw(device, source, expect=None)
    if "the device lacks fragmentShaderBarycentric" in result.message:
        tools.air_opt(device.file(source), "--entry=shade", "-o", module := device.folder / "a.spv")
        tools.validate(module)
        assert "PerVertexKHR" in tools.disassemble(module)
    else:
        assert (result.textures["color0"] == [2, 0, 0, 2]).all()


def test_getters_need_no_argument(device):
    body = """
      %size = call <3 x i16> @air.get_threads_per_threadgroup.v3i16()
      %index = call i32 @air.get_thread_index_in_threadgroup.i32()
      store i16 $(extractelement <3 x i16> %size, i32 1), p1 %out[i16, %index]"""
    source, out = air.kernel(body, air.buffer("out", 0)), np.zeros(7, "u2")
    assert list(device.run(source, groups=1, group=(2, 3), buffers=[out])[0]) == [3] * 6 + [0]


def toward(exact, dtype, mode):
    """`exact` holds Python's numbers, which compare without rounding."""
    with np.errstate(over="ignore"):
        near = np.array([float(each) for each in exact]).astype(dtype)
        below = np.where(near.astype(object) > exact, np.nextafter(near, dtype(-np.inf)), near)
        above = np.where(near.astype(object) < exact, np.nextafter(near, dtype(np.inf)), near)
    return {"rte": near, "rtn": below, "rtp": above, "rtz": np.where(exact < 0, above, below)}[mode]


def convert(device, name, given, dtype):
    types = {"f4": "float", "f2": "half"}
    source, result = (
        types.get(t.str[1:], f"i{8 * t.itemsize}") for t in (given.dtype, np.dtype(dtype))
    )
    kernel = air.map_kernel(result, f"call {result} @air.convert.{name}({source} %a)", source)
    return device.run(kernel, threads=len(given), buffers=[given, np.zeros(len(given), dtype)])[1]


@pytest.mark.parametrize("mode", ["rte", "rtz", "rtp", "rtn"])
def test_rounding_modes(device, rng, mode):
    floats = np.r_[rng.normal(size=200) * 300, 0.5, 1.5, -2.5, 0, 65519, 7e4, -7e4].astype("f4")
    halves = convert(device, f"f.f16.f.f32.{mode}", floats, "f2")
    np.testing.assert_array_equal(halves, toward(floats.astype(object), np.float16, mode))
    whole = {"rte": np.rint, "rtz": np.trunc, "rtp": np.ceil, "rtn": np.floor}[mode](floats)
    shorts = convert(device, f"s.i16.f.f32.{mode}.sat", floats, "i2")
    np.testing.assert_array_equal(shorts, whole.clip(-32768, 32767))
    words = np.r_[rng.integers(0, 1 << 32, 200), (1 << 32) - 1, (1 << 31) - 1, 1 << 31].astype("u4")
    for kind, given in ("u", words), ("s", words.view("i4")):
        rounded = convert(device, f"f.f32.{kind}.i32.{mode}", given, "f4")
        np.testing.assert_array_equal(rounded, toward(given.astype(object), np.float32, mode))
        given = np.r_[given >> 17, given[-3:]]
        rounded = convert(device, f"f.f16.{kind}.i32.{mode}", given, "f2")
        np.testing.assert_array_equal(rounded, toward(given.astype(object), np.float16, mode))


def test_an_integer_is_rounded_on_its_way_through_a_half(device):
    kernel = air.map_kernel("float", "fpext half $(uitofp i32 %a to half) to float", "i32")
    buffers = [np.uint32([2049, 32767, 70000]), np.zeros(3, "f4")]
    assert device.run(kernel, threads=3, buffers=buffers)[1].tolist() == [2048, 32768, np.inf]


def test_an_integer_is_rounded_once_to_a_bfloat(device):
    kernel = air.map_kernel("bfloat", "call bfloat @air.convert.f.bf16.u.i32.rte(i32 %a)", "i32")
    buffers = [np.uint32([0x1010001, 0x1010000]), np.zeros(2, "u2")]
    assert device.run(kernel, threads=2, buffers=buffers)[1].tolist() == [0x4B81, 0x4B80]


@pytest.mark.parametrize("source", ["i2", "u2", "i4"])
@pytest.mark.parametrize("result", ["i1", "u1", "i2", "u2", "u4"])
def test_saturation(device, source, result):
    given = np.array([0, 1, -1, 127, 128, 255, 256, -128, -129, 32767, -32768, 70000]).astype(
        source
    )
    name = ".".join(f"{t[0].replace('i', 's')}.i{8 * int(t[1])}" for t in (result, source))
    expected = given.astype("i8").clip(np.iinfo(result).min, np.iinfo(result).max)
    np.testing.assert_array_equal(convert(device, f"{name}.sat", given, result), expected)
