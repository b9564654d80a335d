"""Pipeline descriptions give the stages that their flags give, which the other tests run."""

import json

import pytest

from harness import air, drawing, pipelines, rays, stages, tools

TARGET = {"color_attachments": [{"pixel_format": "RGBA16Float"}]}
PATCHES = air.module(stages.patch_function("quad"), stages.SHADE)
MESHES = air.module(stages.OBJECT, stages.MESH, stages.MARKS)
FETCH = drawing.full_screen(
    drawing.output("$(fadd <4 x float> %old, %position)"),
    air.value("old", "float4", "air.render_target", 0),
)


def test_patches(cpu):
    attributes = [{"format": "Float2"}, {"format": "Float", "buffer_index": 1}]
    steps = {"PerPatchControlPoint": 8, "PerPatch": 4}
    layouts = [{"stride": stride, "step_function": step} for step, stride in steps.items()]
    description = {
        "vertex_function": "surface",
        "fragment_function": "shade",
        "vertex_descriptor": {"attributes": attributes, "layouts": layouts},
        "tessellation_partition_mode": "FractionalOdd",
        "tessellation_output_winding_order": "CounterClockwise",
        "tessellation_factor_step_function": "PerPatch",
        "tessellation_control_point_index_type": "UInt16",
        "tessellation_factor_scale_enabled": True,
        "max_tessellation_factor": 8,
    }
    built = pipelines.build(cpu, PATCHES, description | TARGET)
    names = ["vertex", "tessellation_control", "tessellation_evaluation", "fragment"]
    assert built.state["stages"] == names and built.state["attributes"] == []
    flags = ["--stage-in=0=0:float2:0:8", "--stage-in=1=1:float:0:4", "--partition=fractional_odd"]
    flags += ["--patch-winding=counter_clockwise", "--factor-step=patch", "--scale-factors"]
    flags += ["--control-point-indices=u16", "--max-factor=8", "--disable-feature=half-rounding"]
    for name in names[:3]:
        alone, stage = cpu.folder / "alone.spv", f"--patch-stage={name.split('_')[-1]}"
        tools.air_opt(cpu.file(PATCHES), "--entry=surface", stage, *flags, "-o", alone)
        assert alone.read_bytes() == (built.folder / f"{name}.spv").read_bytes()
    assert built.reflection(names[2])["patch"] == {"domain": "quad", "control_points": 4}
    with pytest.raises(AssertionError, match="the description decides --partition"):
        pipelines.build(cpu, PATCHES, description | TARGET, "--partition=integer")
    device = "tessellationShader shaderDrawParameters shaderInt16"
    limit = "maxTessellationControlPerVertexOutputComponents"
    with pytest.raises(AssertionError, match=limit):
        flag = f"--device-profile={{vulkan1.3 {device} {limit}=1}}"
        pipelines.build(cpu, PATCHES, description | TARGET, flag)
    layouts[0]["step_function"] = "PerVertex"
    with pytest.raises(AssertionError, match=r"layouts\[0\].step_function"):
        pipelines.build(cpu, PATCHES, description | TARGET)


def test_meshes(cpu):
    functions = {
        "object_function": "launch",
        "mesh_function": "cells",
        "fragment_function": "marks",
    }
    built = pipelines.build(cpu, MESHES, functions | TARGET | {"payload_memory_length": 64})
    assert built.state["stages"] == ["object", "mesh", "fragment"]
    assert [built.reflection(stage)["payload_size"] for stage in ("object", "mesh")] == [64, 64]
    given, taken = (
        {
            port["name"]: (port["location"], "per_primitive" in port)
            for port in ports
            if "key" in port
        }
        for ports in (built.reflection("mesh")["outputs"], built.reflection("fragment")["inputs"])
    )
    assert given == taken == {"across": (0, False), "mark": (1, True)}
    for flag in "--payload-size=128", "--per-primitive=a":
        with pytest.raises(AssertionError, match="the description decides"):
            pipelines.build(cpu, MESHES, functions | TARGET | {"payload_memory_length": 64}, flag)
    del functions["object_function"]
    with pytest.raises(AssertionError, match="object_function: expected one that gives"):
        pipelines.build(cpu, MESHES, functions | TARGET)


def test_a_tile_function(cpu):
    member = [0, 16, 0, "float4", "color", "air.render_target", 0]
    role = "air.imageblock", "implicit", "air.struct_type_info", member
    body = """
      %old = call <4 x float> @air.load.implicit_imageblock.v4f32(i32 0, <2 x i16> zeroinitializer, i32 2, i16 3)
      store <4 x float> %old, p1 %out
      store i16 $(call i16 @air.get_imageblock_height()), p1 %out[i16, 8]"""  # noqa: E501
    source = air.kernel(body, air.Argument("block", "{ p4 }", "block", role), air.buffer("out", 0))
    tile = {"tile_function": "test", "raster_sample_count": 4, "tile_width": 32, "tile_height": 19}
    built = pipelines.build(cpu, source, tile | TARGET)
    target = built.reflection("kernel")["resources"][-1]
    assert (target["kind"], target["descriptor"], target["shape"]) == (
        "color_input",
        "storage_image",
        "2d_ms",
    )
    assert " 19\n" in tools.disassemble(built.folder / "kernel.spv")
    features = "shaderStorageImageReadWithoutFormat shaderStorageImageMultisample"
    with pytest.raises(AssertionError, match="storage images of VK_FORMAT_R16G16B16A16_SFLOAT"):
        pipelines.build(cpu, source, tile | TARGET, f"--device-profile={{vulkan1.3 {features}}}")


def test_intersection_functions(cpu):
    source = air.module(rays.intersector(table=True), rays.SPHERE, rays.CUTOUT)
    for given, linked in (
        ({}, ["sphere", "cutout"]),
        ({"intersection_functions": ["cutout"]}, ["cutout"]),
    ):
        built = pipelines.build(cpu, source, {"compute_function": {"name": "trace"} | given})
        assert built.reflection("kernel")["intersection_functions"] == linked


ORDERED = "rasterizationOrderColorAttachmentAccess"
INTERLOCK = "fragmentShaderPixelInterlock VK_EXT_fragment_shader_interlock"
STORAGE = "fragmentStoresAndAtomics storage:R16G16B16A16_SFLOAT"


@pytest.mark.parametrize(
    ("device", "blends", "descriptor", "warns"),
    [
        (f"{ORDERED} {INTERLOCK}", False, "input_attachment", False),
        (INTERLOCK, False, "storage_image", False),
        (INTERLOCK, True, "input_attachment", True),
        ("", False, "input_attachment", True),
    ],
)
def test_the_device_decides_how_colours_are_ordered(cpu, device, blends, descriptor, warns):
    color = {"pixel_format": "RGBA16Float", "blending_enabled": blends}
    description = {
        "vertex_function": "screen",
        "fragment_function": "shade",
        "color_attachments": [color],
    }
    (file := cpu.folder / "pipeline.json").write_text(json.dumps(description))
    flags = (
        f"--pipeline={file}",
        f"--out-dir={cpu.folder}",
        f"--device-profile={{vulkan1.3 {STORAGE} {device}}}",
    )
    said = tools.run(tools.AIR_OPT, cpu.file(FETCH), *flags).stderr
    assert ("may not see each other's colours" in said) == warns
    fragment, state = (
        json.loads((cpu.folder / f"{name}.json").read_text()) for name in ("fragment", "state")
    )
    assert fragment["resources"][0]["descriptor"] == descriptor
    assert (ORDERED in fragment["features"]) == (ORDERED in device)
    assert (state["attachments"][0]["format"] == "VK_FORMAT_UNDEFINED") == (
        descriptor == "storage_image"
    )


LAYERED = air.entry(
    "vertex",
    "layered",
    "%position = freeze <4 x float> zeroinitializer\n%layer = freeze i32 1",
    [],
    [air.POSITION, air.builtin("layer", "render_target_array_index")],
)
STORING = air.entry(
    "fragment",
    "shade",
    "%block = freeze { i32 } zeroinitializer",
    [],
    [air.Argument("block", "{ i32 }", "B", ("air.imageblock_data", "air.imageblock_data_size", 4))],
)


def test_what_a_fragment_function_stores_has_one_layer_and_no_coverage(cpu):
    old = air.value("old", "float4", "air.render_target", 0)
    fetch = air.entry("fragment", "shade", drawing.output("%old"), [old], [air.color()])
    description = {"vertex_function": "layered", "fragment_function": "shade"} | TARGET
    device = f"--device-profile={{vulkan1.3 shaderOutputLayer {STORAGE} {INTERLOCK}}}"
    built = pipelines.build(cpu, air.module(LAYERED, fetch), description, device)
    assert built.reflection("fragment")["resources"][0]["descriptor"] == "input_attachment"
    assert built.state["attachments"][0]["format"] != "VK_FORMAT_UNDEFINED"
    for more, message in (
        ({}, "not supported beside render_target_array_index"),
        ({"alpha_to_coverage_enabled": True}, "not supported beside an imageblock"),
    ):
        with pytest.raises(AssertionError, match=message):
            pipelines.build(cpu, air.module(LAYERED, STORING), description | more)


@pytest.mark.parametrize(
    ("source", "entry", "feature", "name"),
    [
        (PATCHES, "surface", "tessellationShader", "tessellation"),
        (MESHES, "cells", "meshShader", "object and mesh functions"),
        (MESHES, "launch", "meshShader", "object and mesh functions"),
        (air.module(rays.intersector()), "trace", "accelerationStructure", "ray tracing"),
    ],
    ids=["patches", "mesh", "object", "rays"],
)
def test_refusals_name_what_is_lacking(cpu, source, entry, feature, name):
    given = cpu.file(source), f"--entry={entry}", "-o", cpu.folder / "out"
    device = "--device-profile={vulkan1.3 shaderInt64 bufferDeviceAddress}"
    assert f"the device lacks {feature}" in tools.refusal(*given, "--emit=spirv", device)
    assert f"MSL is not written for {name}" in tools.refusal(*given, "--emit=msl")
    assert f"WebGPU has no {name}" in tools.refusal(*given, "--emit=spirv", "--target=webgpu")
