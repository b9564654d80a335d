"""Pipeline descriptions, drawn with the state that they give, against NumPy."""

import itertools
import json

import numpy as np
import pytest

from harness import air, drawing, pipelines, profiles, tools

FLOATS = [{"pixel_format": "RGBA32Float"}]
SCALARS = {"UChar": "u1", "Char": "i1", "UShort": "u2", "Short": "i2", "UInt": "u4", "Int": "i4"}
SCALARS |= {"Half": "f2", "Float": "f4"}
COUNT = 8


def points(*types, position="%vertex"):
    """Point n fills pixel n of a row, and gives attribute i to target i, as floats."""
    body = f"""
      %x = call float @air.convert.f.f32.u.i32(i32 {position})
      %clip = fsub float $(fmul float $(fadd float %x, 0.5), {2 / COUNT}), 1.0
      %position = insertelement <4 x float> <float 0.0, float 0.0, float 0.5, float 1.0>, float %clip, i32 0
    """
    copies = []
    for index, type in enumerate(types):
        llvm, sign = air.llvm_type(type), {"u": "u", "i": "s"}.get(type[0], "f")
        suffix = {"half4": "f16", "float4": "f32"}.get(type, "i32")
        convert = f"call <4 x float> @air.convert.f.v4f32.{sign}.v4{suffix}({llvm} %in{index})"
        body += f"%out{index} = {convert}\n"
        copies.append(drawing.output(f"%out{index}", air.color(index).name))
    inputs = [air.attribute(f"in{index}", index, type) for index, type in enumerate(types)]
    inputs += [air.builtin("vertex", "vertex_id"), air.builtin("instance", "instance_id")]
    names = [f"out{index}" for index in range(len(types))]
    outputs = [air.POSITION, *(air.varying(name, "float4") for name in names)]
    flat = [air.varying(name, "float4", "flat") for name in names]
    colors = [air.color(index) for index in range(len(types))]
    return air.module(
        air.entry("vertex", "place", body, inputs, outputs),
        air.entry("fragment", "shade", "\n".join(copies), flat, colors),
    )


def fetch(vulkan, types, attributes, layout, data, *flags, position="%vertex"):
    """What the shader has for each attribute at each point, and the pipeline."""
    description = {
        "vertex_function": "place",
        "fragment_function": "shade",
        "vertex_descriptor": {
            "attributes": [each | {"buffer_index": 20} for each in attributes],
            "layouts": [{}] * 20 + [layout],
        },
        "color_attachments": FLOATS * len(types),
    }
    pipeline = pipelines.build(vulkan, points(*types, position=position), description)
    flags = flags or [f"--vertices={COUNT}"]
    result = pipeline.draw("--primitive=point", *flags, size=f"{COUNT}x1", buffers={"v20": data})
    return [result.textures[f"color{i}"].reshape(COUNT, 4) for i in range(len(types))], pipeline


@pytest.mark.parametrize("stride", [64, 4096], ids=["by-the-device", "by-the-shader"])
@pytest.mark.parametrize(
    ("scalar", "suffix", "type"),
    [(scalar, "", "float4") for scalar in SCALARS]
    + [(scalar, "Normalized", "float4") for scalar in list(SCALARS)[:4]]
    + [
        ("UChar", "", "uint4"),
        ("Short", "", "int4"),
        ("Char", "", "half4"),
        ("Float", "", "half4"),
    ],
)
def test_plain_formats(scalar, suffix, type, stride, vulkan, rng):
    dtype = np.dtype(SCALARS[scalar])
    if dtype.kind == "f":
        values = rng.uniform(-9, 9, (COUNT, 4, 4)).astype(dtype)
    else:
        limits = np.iinfo(dtype)
        values = rng.integers(limits.min, limits.max, (COUNT, 4, 4), dtype, endpoint=True)
        values[0], values[1] = limits.min, limits.max
    data = np.zeros((COUNT, stride // dtype.itemsize), dtype)
    data[:, :16] = values.reshape(COUNT, 16)
    attributes = [
        {"format": f"{scalar}{lanes}{suffix}", "offset": index * 4 * dtype.itemsize}
        for index, lanes in enumerate(["", 2, 3, 4])
    ]
    read, pipeline = fetch(vulkan, [type] * 4, attributes, {"stride": stride}, data)
    scaled = np.maximum(values / np.iinfo(dtype).max, -1) if suffix else values.astype("f8")
    for lanes, actual in enumerate(read, 1):
        expected = np.tile([0.0, 0, 0, 1], (COUNT, 1))
        expected[:, :lanes] = scaled[:, lanes - 1, :lanes]
        np.testing.assert_allclose(actual, expected, rtol=1e-3 if type == "half4" else 1e-6)
    by_device = 0 if stride > 2048 else 4 if dtype.itemsize == 4 else 3
    assert len(pipeline.state["attributes"]) == by_device


def fields(words, widths, signed=False):
    starts = [0, *itertools.accumulate(widths)]
    found = np.stack([words >> at & (1 << n) - 1 for at, n in zip(starts, widths, strict=False)], 1)
    size = 1 << np.array(widths)
    return np.where(signed & (found >= size // 2), found - size, found)


def small_floats(words):
    halves = fields(words, [11, 11, 10]) << [4, 4, 5]
    return np.c_[halves.astype("u2").view("f2"), np.ones(COUNT)]


def shared_exponent(words):
    parts = fields(words, [9, 9, 9, 5])
    return np.c_[parts[:, :3] * 2.0 ** (parts[:, 3:] - 24), np.ones(COUNT)]


PACKED = {
    "UInt1010102Normalized": lambda w: fields(w, [10, 10, 10, 2]) / [1023, 1023, 1023, 3],
    "Int1010102Normalized": lambda w: np.maximum(
        fields(w, [10, 10, 10, 2], signed=True) / [511, 511, 511, 1], -1
    ),
    "UChar4Normalized_BGRA": lambda w: fields(w, [8] * 4)[:, [2, 1, 0, 3]] / 255,
    "FloatRG11B10": small_floats,
    "FloatRGB9E5": shared_exponent,
}


@pytest.mark.parametrize("stride", [4, 4096])
@pytest.mark.parametrize("name", PACKED)
def test_packed_formats(name, stride, vulkan, rng):
    words = rng.integers(0, 1 << 32, COUNT)
    # No exponent of a small float is all ones.
    words &= ~0x08020040 if name == "FloatRG11B10" else -1
    data = np.zeros((COUNT, stride // 4), np.uint32)
    data[:, 0] = words
    (read,), _ = fetch(vulkan, ["float4"], [{"format": name}], {"stride": stride}, data)
    np.testing.assert_allclose(read, PACKED[name](words), rtol=1e-6)


@pytest.mark.parametrize(
    ("step", "rate", "records"),
    [
        ("PerInstance", 1, range(2, 10)),
        ("PerInstance", 3, [2, 2, 2, 3, 3, 3, 4, 4]),
        ("Constant", 0, [0] * 8),
    ],
)
def test_steps(step, rate, records, vulkan):
    data = np.arange(40, dtype=np.float32).reshape(10, 4)
    layout = {"stride": 16, "step_function": step, "step_rate": rate}
    flags = "--vertices=1", f"--instances={COUNT}", "--base-instance=2"
    job = ["float4"], [{"format": "Float4"}], layout, data
    (read,), _ = fetch(vulkan, *job, *flags, position="$(sub i32 %instance, 2)")
    assert read.tolist() == data[list(records)].tolist()


def test_the_devices_formats_and_divisors_are_used(vulkan):
    device = profiles.block(
        ["vertexAttributeInstanceRateDivisor"], ["VK_EXT_vertex_attribute_divisor"]
    )
    device["properties"]["VkPhysicalDeviceVertexAttributeDivisorPropertiesEXT"] = {
        "maxVertexAttribDivisor": 3
    }
    features = {"bufferFeatures": ["VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT"]}
    device["formats"] = {"VK_FORMAT_R8G8B8_UNORM": {"VkFormatProperties": features}}
    profile = profiles.flag(device)
    layout = {"stride": 4, "step_function": "PerInstance", "step_rate": 3}
    descriptor = {"attributes": [{"format": "UChar3Normalized"}], "layouts": [layout]}
    description = {"vertex_function": "place", "fragment_function": "shade"}
    description |= {"vertex_descriptor": descriptor, "color_attachments": FLOATS}
    state = pipelines.build(vulkan, points("float4"), description, profile).state
    assert state["attributes"][0]["format"] == "VK_FORMAT_R8G8B8_UNORM"
    assert state["bindings"][0]["divisor"] == 3


def screen(vulkan, source, *attachments, fragment="shade", **more):
    description = {"vertex_function": "screen", "fragment_function": fragment, **more}
    return pipelines.build(vulkan, source, description | {"color_attachments": attachments})


def constant(type, *values, attachments=(0,)):
    outputs = [air.color(index, type) for index in attachments]
    llvm = air.llvm_type(type)
    scalar = llvm.strip("<>").split(" x ")[-1]
    value = drawing.vector(scalar, *values) if len(values) > 1 else values[0]
    body = "\n".join(drawing.output(value, each.name, llvm) for each in outputs)
    return drawing.full_screen(body, outputs=outputs)


@pytest.mark.parametrize(
    ("source", "format", "expected"),
    [
        (constant("half2", 0.25, 0.5), "RGBA32Float", [0.25, 0.5, 0, 1]),
        (constant("float4", 0.25, 0.5, 0.75, 2.0), "R32Float", [0.25]),
        (constant("short", -3), "RG32Uint", [2**32 - 3, 0]),
        (constant("uint2", 7, 9), "RG16Sint", [7, 9]),
        (constant("float4", 1.0, 1.0, 1.0, 0.25), "A8Unorm", [64]),
    ],
    ids=["fewer", "more", "signed", "unsigned", "alpha"],
)
def test_outputs_fit_their_attachments(source, format, expected, vulkan):
    result = screen(vulkan, source, {"pixel_format": format}).draw("--vertices=3", size="1x1")
    assert result.textures["color0"].ravel().tolist() == expected


def test_alpha_in_red_blends_as_alpha(vulkan):
    attachment = {"pixel_format": "A8Unorm", "blending_enabled": True, "write_mask": "Green Alpha"}
    attachment |= {"source_alpha_blend_factor": "OneMinusDestinationAlpha"}
    attachment |= {"destination_alpha_blend_factor": "SourceColor"}
    pipeline = screen(vulkan, constant("float4", 1.0, 1.0, 1.0, 0.25), attachment)
    result = pipeline.draw("--vertices=3", size="1x1", fill="0.8")
    assert result.textures["color0"].item() == pytest.approx(255 * (0.25 * 0.2 + 0.8 * 0.25), abs=1)


def test_missing_targets_and_outputs(vulkan):
    source = constant("float4", 1.0, 1.0, 1.0, 1.0, attachments=(0, 1, 5))
    pipeline = screen(vulkan, source, {}, *FLOATS, *FLOATS)
    assert [each["location"] for each in pipeline.reflection("fragment")["outputs"]] == [1]
    assert [each["colorWriteMask"] for each in pipeline.state["attachments"]] == [0, 15, 0]
    assert pipeline.state["features"] == ["independentBlend"]
    covering = screen(vulkan, source, alpha_to_coverage_enabled=True, raster_sample_count=4)
    assert [each["location"] for each in covering.reflection("fragment")["outputs"]] == [0]
    assert covering.state["alphaToCoverageEnable"] and covering.state["rasterizationSamples"] == 4


def test_unused_varyings_and_their_attributes_go(vulkan):
    description = {
        "vertex_function": "alias:library#place",
        "fragment_function": "shade",
        "vertex_descriptor": {
            "attributes": [{"format": "Float4"}] * 3,
            "layouts": [{"stride": 16}],
        },
        "color_attachments": [{}, {}, *FLOATS],
    }
    pipeline = pipelines.build(vulkan, points(*["float4"] * 3), description)
    outputs = pipeline.reflection("vertex")["outputs"]
    assert [(each["name"], each["location"]) for each in outputs if "key" in each] == [("out2", 0)]
    assert [each["location"] for each in pipeline.state["attributes"]] == [2]


def test_no_fragment_function(vulkan):
    source = constant("float", 1.0)
    pipeline = screen(vulkan, source, fragment=None, depth_attachment_pixel_format="Depth32Float")
    assert pipeline.state["stages"] == ["vertex"]
    assert not any("key" in each for each in pipeline.reflection("vertex")["outputs"])
    result = pipeline.draw("--vertices=3", size="1x1", textures={"depth": np.ones((1, 1), "f4")})
    assert result.textures["depth"].item() == 0.5


@pytest.mark.parametrize(("nil", "expected"), [([1], [0, 1, 1]), ([], [0.5, 0, 0])])
def test_nil_bindings(nil, expected, vulkan):
    tests = "$(call i1 @air.is_null_texture_2d(p1 %image))", "$(icmp eq p1 %data, null)"
    red = f"$(extractelement <4 x float> {drawing.sample('%image', '@plain')}, i32 0)"
    lanes = [red, *(f"$(uitofp i1 {test} to float)" for test in tests), 1.0]
    inputs = air.texture("image", 1), air.buffer("data", 1, access="read")
    sampler = air.constexpr_sampler("plain", drawing.NEAREST)
    source = drawing.full_screen(
        drawing.output(drawing.vector("float", *lanes)), *inputs, prelude=sampler
    )
    fragment = {"name": "shade", "nil_buffers": nil, "nil_textures": nil}
    bound = {} if nil else {"textures": {1: np.full((1, 1, 4), 0.5, "f4")}, "buffers": {1: "u32:0"}}
    pipeline = screen(vulkan, source, *FLOATS, fragment=fragment)
    result = pipeline.draw("--vertices=3", size="1x1", **bound)
    assert result.textures["color0"].ravel()[:3].tolist() == expected


def test_samplers_that_are_given_at_draw_time(vulkan, rng):
    at = "$(fmul <2 x float> %uv, splat (float 4.0))"
    body = drawing.output(drawing.sample("%image", "%sampler", at))
    source = drawing.full_screen(body, air.texture("image", 0), air.sampler("sampler", 3))
    pipeline = screen(vulkan, source, *FLOATS, fragment={"name": "shade", "late_samplers": True})
    image, centres = rng.random((8, 8, 4), np.float32), (np.arange(5) + 0.5) / 5 * 4
    for state, texels in ("coord=pixel", centres), ("address=repeat", centres * 8 % 8):
        flags = "--vertices=3", f"--sampler=3={state}"
        drawn = pipeline.draw(*flags, size="5x5", textures={0: image}).textures["color0"]
        # The middle row and column lie on the edge of a texel.
        clear, chosen = [0, 1, 3, 4], texels.astype(int)[[0, 1, 3, 4]]
        assert drawn[np.ix_(clear, clear)].tolist() == image[np.ix_(chosen, chosen)].tolist()


def test_a_kernel_with_constants_and_stage_input(vulkan):
    given = air.value("given", "float", "air.stage_in", "air.location_index", 0, 1)
    body = "store float $(fmul float %given, $(load float, p2 @scale)), p1 %out[float, %id]"
    source = air.kernel(
        body, air.buffer("out", 0), given, air.THREAD, constants=[("scale", "float")]
    )
    description = {
        "compute_function": {"name": "test", "constant_values": {"scale": 0.5}},
        "stage_input_descriptor": {
            "attributes": [{"format": "UChar", "offset": 1, "buffer_index": 1}],
            "layouts": [{}, {"stride": 2}],
        },
    }
    folder = pipelines.build(vulkan, source, description).folder
    buffers = [np.zeros(2, "f4"), np.uint8([0, 3, 0, 8])]
    reflection = f"--reflection={folder}/kernel.json"
    result = vulkan.run(folder / "kernel.spv", reflection, threads=2, buffers=buffers)
    assert result[0].tolist() == [1.5, 4]


def test_each_stage_has_its_own_constants_and_nil_slots(vulkan):
    """Slot 0 is nil in the fragment function, and the start of an array in the vertex function."""
    inputs = [air.builtin("vertex", "vertex_id"), air.texture("pair", 0, count=2)]
    vertex = air.entry(
        "vertex", "screen", drawing.output("zeroinitializer", "position"), inputs, [air.POSITION]
    )
    body = drawing.output("zeroinitializer")
    shade = air.entry("fragment", "shade", body, [air.texture("one", 0)], [air.color()])
    fragment = {"name": "shade", "nil_textures": [0]}
    assert screen(vulkan, air.module(vertex, shade), *FLOATS, fragment=fragment).state[
        "stages"
    ] == ["vertex", "fragment"]


def test_a_nil_vertex_buffer_has_no_binding(vulkan):
    description = {
        "vertex_function": {"name": "place", "nil_buffers": [0]},
        "fragment_function": "shade",
    }
    description |= {"vertex_descriptor": ONE, "color_attachments": FLOATS}
    pipeline = pipelines.build(vulkan, points("float4"), description)
    result = pipeline.draw("--primitive=point", "--vertices=8", size="8x1", fill="1:1:1:1")
    assert not pipeline.state["bindings"] and not result.textures["color0"].any()


def test_what_would_be_wrong_is_refused(vulkan):
    source = drawing.full_screen(drawing.output("%position"))
    unwritten = air.varying("tint", "float4", "flat")
    with pytest.raises(AssertionError, match="'screen' writes no float4 for the varying 'tint'"):
        screen(vulkan, drawing.full_screen(drawing.output("%tint"), unwritten), *FLOATS)
    description = {"vertex_function": "screen", "color_attachments": FLOATS * 5}
    with pytest.raises(AssertionError, match="at most 4, the device's maxColorAttachments"):
        pipelines.build(vulkan, source, description, profiles.flag(profiles.block()))


ONE = {"attributes": [{"format": "Float4"}], "layouts": [{"stride": 16}]}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"vertex_function": None}, "expected a vertex_function or a compute_function"),
        ({"fragment_function": "place"}, "no library has the fragment function 'place'"),
        ({"colour_attachments": []}, "colour_attachments: no such key; there are version"),
        ({"version": 2}, "version: expected 1"),
        ({"raster_sample_count": 3}, "raster_sample_count: expected 1, 2, 4 or 8"),
        ({"color_attachments": [{"pixel_format": "RGB"}]}, "[0].pixel_format: expected one of"),
        ({"color_attachments": [{"pixel_format": "R8Uint"}]}, "its format holds integers"),
        ({"color_attachments": [{"write_mask": "Pink"}]}, "write_mask: expected All, None"),
        ({"depth_attachment_pixel_format": "Stencil8"}, "expected a format that has depth"),
        (
            {
                "depth_attachment_pixel_format": "Depth32Float",
                "stencil_attachment_pixel_format": "Stencil8",
            },
            "expected the format of the depth",
        ),
        (
            {"color_attachments": [{"pixel_format": "A8Unorm"}], "alpha_to_one_enabled": True},
            "alpha_to_one_enabled: expected false",
        ),
        ({"vertex_descriptor": {}}, "attributes[0]: expected a format, since"),
        ({"vertex_descriptor": ONE | {"layouts": []}}, "attributes[0].buffer_index: expected"),
        ({"vertex_descriptor": ONE | {"layouts": [{"stride": -4}]}}, "layouts[0].stride: expected"),
    ],
)
def test_a_bad_description_names_its_key(change, words, tmp_path):
    description = {"vertex_function": "place", "fragment_function": "shade"}
    description |= {"vertex_descriptor": ONE, "color_attachments": FLOATS, **change}
    (tmp_path / "pipeline.json").write_text(json.dumps(description))
    flags = f"--pipeline={tmp_path}/pipeline.json", f"--out-dir={tmp_path}/out"
    assert words in tools.refusal("-", *flags, stdin=points("float4"))
    assert not (tmp_path / "out").exists()
