"""Raster order groups, ordered colour inputs, imageblocks and tile functions, against NumPy."""

import dataclasses

import numpy as np
import pytest

from harness import air, tools
from harness.drawing import output, texel, vector

pytestmark = pytest.mark.usefixtures("recent_driver")

SIZE, TILE, LAYERS = 16, 8, 12
TINT = air.varying("tint", "float4", "flat")
#: Each instance is a rectangle: its corners in clip space, and then its tint.
RECTANGLES = air.entry(
    "vertex",
    "rectangles",
    f"""
    %box = load <4 x float>, p1 %all[<4 x float>, $(mul i32 %instance, 2)]
    %tint = load <4 x float>, p1 %all[<4 x float>, $(add i32 $(mul i32 %instance, 2), 1)]
    %x = extractelement <4 x float> %box, i32 $(shl i32 $(and i32 %vertex, 1), 1)
    %y = extractelement <4 x float> %box, i32 $(or i32 $(and i32 %vertex, 2), 1)
    {output(vector("float", "%x", "%y", "$(extractelement <4 x float> %tint, i32 3)", 1.0), "position")}
    """,  # noqa: E501
    [
        air.builtin("vertex", "vertex_id"),
        air.builtin("instance", "instance_id"),
        air.buffer("all", 0),
    ],
    [air.POSITION, air.varying("tint", "float4")],
)
PIXEL = """
    %xy = shufflevector <4 x float> %position, <4 x float> poison, <2 x i32> <i32 0, i32 1>
    %pixel = call <2 x i32> @air.convert.u.v2i32.f.v2f32(<2 x float> %xy)"""
#: No two orders of the layers give the same.
MIX = "%mixed = fadd <4 x float> $(fmul <4 x float> %old, splat (float 0.5)), %tint"
TARGET = f"format=rgba32f,size={SIZE}x{SIZE},fill=0:0:0:0"


@dataclasses.dataclass
class Layers:
    #: In pixels.
    boxes: np.ndarray
    tints: np.ndarray

    def masks(self, x=0.5, y=0.5):
        across, down = np.arange(SIZE) + x, np.arange(SIZE)[:, None] + y
        return [(across > a) & (down > b) & (across < c) & (down < d) for a, b, c, d in self.boxes]

    def mixed(self, *sample):
        image = np.zeros((SIZE, SIZE, 4))
        for mask, tint in zip(self.masks(*sample), self.tints, strict=True):
            image[mask] = image[mask] / 2 + tint
        return image

    def draw(self, device, fragment, *flags, buffers=None, **job):
        clip = (self.boxes / SIZE * 2 - 1) * [1, -1, 1, -1]
        given = {"v0": np.c_[clip, self.tints].astype("f4"), **(buffers or {})}
        strip = "--vertex=rectangles", "--vertices=4", "--primitive=triangle_strip"
        source = air.module(RECTANGLES, fragment)
        flags = *strip, f"--instances={LAYERS}", *flags
        return device.run(source, *flags, entry="shade", buffers=given, **job)


@pytest.fixture
def layers(rng):
    boxes = np.c_[rng.integers(0, 7, (LAYERS, 2)), rng.integers(9, 16, (LAYERS, 2))] + 0.25
    return Layers(boxes, rng.permuted(np.arange(1, 4 * LAYERS + 1)).reshape(LAYERS, 4) / 64)


def shade(body, inputs, outputs=()):
    return air.entry("fragment", "shade", body, [air.FRAGMENT_POSITION, TINT, *inputs], outputs)


def in_group(argument, number=0):
    return dataclasses.replace(argument, role=(*argument.role, "air.raster_order_group", number))


def test_raster_order_groups(device, layers):
    body = f"""{PIXEL}
      {output(texel("read_texture_2d.v4f32", "p1 %image", "<2 x i32> %pixel", "i32 0, i32 3"), "old")}
      {MIX}
      call void @air.write_texture_2d.v4f32(p1 %image, <2 x i32> %pixel, <4 x float> %mixed, i32 0, i32 3)
      br i1 $(fcmp ogt float $(extractelement <4 x float> %tint, i32 0), 0.25), label %count, label %done
    count:
      %row = mul i32 $(extractelement <2 x i32> %pixel, i32 1), {SIZE}
      %place = getelementptr i32, p1 %counts, i32 $(add i32 %row, $(extractelement <2 x i32> %pixel, i32 0))
      store i32 $(add i32 $(load i32, p1 %place), 1), p1 %place
      br label %done
    done:
      ret void"""  # noqa: E501
    image = in_group(air.texture("image", 0, access="read_write"))
    fragment = shade(body, [image, in_group(air.buffer("counts", 0), 1)])
    counts = {0: np.zeros((SIZE, SIZE), "u4")}
    result = layers.draw(device, fragment, buffers=counts, textures={"color0": TARGET, 0: TARGET})
    np.testing.assert_allclose(result.textures[0], layers.mixed(), atol=1e-6)
    np.testing.assert_array_equal(
        result[0], np.array(layers.masks())[layers.tints[:, 0] > 0.25].sum(0)
    )


def test_a_texture_that_is_only_read_is_ordered_too(cpu):
    read = texel("read_texture_2d.v4f32", "p1 %image", "<2 x i32> %pixel", "i32 0, i32 1")
    sources = [
        shade(
            f"{PIXEL}\n{output(read)}",
            [in_group(air.texture("image", 0, access=access))],
            [air.color()],
        )
        for access in ("read", "sample")
    ]
    tools.air_opt(cpu.file(air.module(sources[0])), "-o", module := cpu.folder / "out.spv")
    assert "OpImageRead" in tools.disassemble(module).split("OpBeginInvocationInterlockEXT")[1]
    assert "which is sampled" in tools.refusal(cpu.file(air.module(sources[1])), "-o", module)


def test_what_is_only_read_through_an_argument_buffer_is_ordered(cpu):
    image = in_group(air.texture("image", 0, access="read"))
    table = air.buffer("table", 1, air.Struct("Table", 8, [(0, image, 0)]), space=2, reference=True)
    read = texel(
        "read_texture_2d.v4f32", "p1 $(load p1, p2 %table), <2 x i32> %pixel, i32 0, i32 1"
    )
    body = f"{PIXEL}\n{output(f'$(fadd <4 x float> {read}, $(load <4 x float>, p1 %more))')}"
    fragment = shade(body, [table, in_group(air.buffer("more", 0, access="read"))], [air.color()])
    tools.air_opt(cpu.file(air.module(fragment)), "-o", module := cpu.folder / "out.spv")
    before, inside = tools.disassemble(module).split("OpBeginInvocationInterlockEXT")
    assert "OpImageRead" in inside and "OpDecorate %more Coherent" in before


FETCH = shade(
    f"{MIX}\n{output('%mixed')}",
    [air.value("old", "float4", "air.render_target", 0)],
    [air.color()],
)


@pytest.mark.parametrize("flags", [[], ["--fetch=interlock"]])
def test_colour_inputs_see_earlier_primitives(device, layers, flags):
    result = layers.draw(device, FETCH, *flags, textures={"color0": TARGET})
    np.testing.assert_allclose(result.textures["color0"], layers.mixed(), atol=1e-6)


@pytest.mark.parametrize("flags", [[], ["--fetch=interlock"]])
def test_each_sample_has_its_own_colour_input(device, layers, flags):
    result = layers.draw(device, FETCH, *flags, textures={"color0": f"shape=2d_ms,{TARGET}"})
    samples = np.array([[6, 2], [14, 6], [2, 10], [10, 14]]) / 16
    expected = np.mean([layers.mixed(*sample) for sample in samples], axis=0)
    np.testing.assert_allclose(result.textures["color0"], expected, atol=1e-5)


def test_an_interlock_does_not_blend(vulkan, layers):
    with pytest.raises(AssertionError, match="neither blends nor masks color0"):
        layers.draw(
            vulkan, FETCH, "--fetch=interlock", "--blend=one,one", textures={"color0": TARGET}
        )


def members(*rows):
    """A struct_type_info of (offset, type, name, array length, key, number)."""
    fields = []
    for offset, type, name, count, *key in rows:
        fields += [offset, air.size_of(type), count, type, name, *key]
    return "air.struct_type_info", fields


def tile_function(body, block, *arguments):
    inputs = [block, air.builtin("place", "thread_position_in_threadgroup", "ushort2"), *arguments]
    return air.module(air.entry("kernel", "tile", body, inputs))


def run_tiles(device, source, *flags, group=(TILE, TILE), **job):
    return device.run(source, *flags, groups=(SIZE // TILE,) * 2, group=group, **job)


def implicit(*types):
    rows = [(16 * n, type, f"color{n}", 0, "air.render_target", n) for n, type in enumerate(types)]
    return air.Argument(
        "block", "{ p4 }", "imageblock", ("air.imageblock", "implicit", *members(*rows))
    )


def load(slot, type="<4 x float>", suffix="v4f32", at="%place", sample="i32 0, i16 0"):
    return f"$(call {type} @air.load.implicit_imageblock.{suffix}(i32 {slot}, <2 x i16> {at}, {sample}))"  # noqa: E501


def test_deferred_shading(device, layers):
    """A draw fills the albedo and the normal, and a tile function lights them."""
    turned = "$(shufflevector <4 x float> %tint, <4 x float> poison, <4 x i32> <i32 2, i32 0, i32 1, i32 3>)"  # noqa: E501
    body = f"{output('%tint', 'color1_0')}\n%color2_0 = fptrunc <4 x float> {turned} to <4 x half>"
    targets = {"color0": TARGET, "color1": TARGET, "color2": TARGET.replace("32f", "16f")}
    fill = shade(body, [], [air.color(1), air.color(2, "half4")])
    depth = {"depth": f"size={SIZE}x{SIZE},fill=1"}
    filled = layers.draw(device, fill, textures=targets | depth).textures
    light = f"""
      %normal = fpext <4 x half> {load(2, "<4 x half>", "v4f16")} to <4 x float>
      %toward = load <4 x float>, p1 %lights[<4 x float>, $(extractelement <2 x i32> %tile, i32 0)]
      %amount = call float @air.dot.v4f32(<4 x float> %normal, <4 x float> %toward)
      %lit = fmul <4 x float> {load(1)}, {vector("float", *["%amount"] * 4)}
      call void @air.store.implicit_imageblock.v4f32(<4 x float> %lit, i32 0, <2 x i16> %place, i32 0, i16 0)"""  # noqa: E501
    tile = air.builtin("tile", "threadgroup_position_in_grid", "uint2")
    source = tile_function(
        light, implicit("float4", "float4", "half4"), air.buffer("lights", 0), tile
    )
    lights = np.float32([[1, 2, 3, 0], [3, 0, 1, 1]])
    lit = run_tiles(
        device, source, buffers=[lights], textures={key: filled[key] for key in targets}
    )
    albedo = np.zeros((SIZE, SIZE, 4))
    for index in np.argsort(-layers.tints[:, 3]):
        albedo[layers.masks()[index]] = layers.tints[index]
    amount = (albedo[..., [2, 0, 1, 3]] * np.repeat(lights, TILE, axis=0)).sum(-1, keepdims=True)
    np.testing.assert_allclose(lit.textures["color0"], albedo * amount, atol=1e-5)


def test_a_tile_function_reaches_other_pixels_and_samples(device, rng):
    body = f"""
      %width = call i16 @air.get_imageblock_width()
      %mirrored = sub <2 x i16> {vector("i16", "$(sub i16 %width, 1)", TILE - 1)}, %place
      %old = freeze <4 x float> {load(0, at="%mirrored", sample="i32 2, i16 1")}
      %mask = call i16 @air.get_color_coverage_mask(<2 x i16> %place, i16 2)
      %count = uitofp i16 $(call i16 @air.get_imageblock_samples()) to float
      %new = insertelement <4 x float> %old, float %count, i32 3
      %x = uitofp i16 $(extractelement <2 x i16> %mirrored, i32 0) to float
      call void @air.wg.barrier(i32 8, i32 1)
      call void @air.store.implicit_imageblock.mask.v4f32(<4 x float> $(insertelement <4 x float> %new, float %x, i32 0), i32 0, <2 x i16> %place, i16 $(or i16 %mask, 1))"""  # noqa: E501
    target = {"color0": f"shape=2d_ms,{TARGET},fill=0:8:0:0"}
    result = run_tiles(device, tile_function(body, implicit("float4")), textures=target)
    expected = np.zeros((SIZE, SIZE, 4)) + np.array([0, 8, 0, 2])
    expected[..., 0] = (TILE - 1 - np.arange(SIZE) % TILE) / 2
    np.testing.assert_allclose(result.textures["color0"], expected)


#: The nearest layers of a pixel, sorted: red, green, blue and depth. Zero is no layer.
KEPT = 3
STACK = members((0, "float4", "layers", KEPT, "air.raster_order_group", 0))
STACK_SIZE = "air.imageblock_data_size", 16 * KEPT
STACK_TYPE = f"{{ [{KEPT} x <4 x float>] }}"
EXPLICIT = air.Argument(
    "block", "{ p4 }", "imageblock", ("air.imageblock", "explicit", *STACK_SIZE, *STACK)
)


def test_order_independent_transparency(device, layers):
    lines, stack, carried = [], "%stack", "%tint"
    for index in range(KEPT):
        lines += [
            f"%had{index} = extractvalue {STACK_TYPE} %stack, 0, {index}",
            f"%depth{index} = extractelement <4 x float> %had{index}, i32 3",
            f"%over{index} = fcmp ogt float $(extractelement <4 x float> {carried}, i32 3), %depth{index}",  # noqa: E501
            f"%kept{index} = select i1 %over{index}, <4 x float> {carried}, <4 x float> %had{index}",  # noqa: E501
            f"%left{index} = select i1 %over{index}, <4 x float> %had{index}, <4 x float> {carried}",  # noqa: E501
        ]
        stack = f"$(insertvalue {STACK_TYPE} {stack}, <4 x float> %kept{index}, 0, {index})"
        carried = f"%left{index}"
    data = air.Argument("stack", STACK_TYPE, "Stack", ("air.imageblock_data", *STACK_SIZE, *STACK))
    body = "\n".join([*lines, f"%sorted = freeze {STACK_TYPE} {stack}"])
    insert = shade(body, [data], [dataclasses.replace(data, name="sorted")])
    empty = {"imageblock": np.zeros((SIZE, SIZE, KEPT, 4), "f4")}
    filled = layers.draw(device, insert, buffers=empty, textures={"color0": TARGET})["imageblock"]

    blended = "zeroinitializer"
    for index in reversed(range(KEPT)):
        layer = f"$(load <4 x float>, p4 %own[<4 x float>, {index}])"
        blended = f"$(fadd <4 x float> $(fmul <4 x float> {blended}, splat (float 0.5)), {layer})"
    resolve = f"""
      %own = call p4 @air.imageblock_data(<2 x i16> %place, i32 0, i16 0)
      call void @air.write_texture_2d.v4f32(p1 %image, <2 x i32> %pixel, <4 x float> {blended}, i32 0, i32 2)"""  # noqa: E501
    pixel = air.builtin("pixel", "thread_position_in_grid", "uint2")
    source = tile_function(resolve, EXPLICIT, air.texture("image", 0, access="write"), pixel)
    result = run_tiles(device, source, buffers={"imageblock": filled}, textures={0: TARGET})

    expected = np.zeros((SIZE, SIZE, 4))
    for y, x in np.ndindex(SIZE, SIZE):
        tints = layers.tints[[mask[y, x] for mask in layers.masks()]]
        for rank, tint in enumerate(tints[np.argsort(-tints[:, 3])][:KEPT]):
            expected[y, x] += tint / 2**rank
    np.testing.assert_allclose(result.textures[0], expected, atol=1e-6)


def test_a_slice_goes_to_a_texture(device, rng):
    body = f"""
      %first = call p4 @air.imageblock_data(<2 x i16> zeroinitializer, i32 0, i16 0)
      %corner = mul <2 x i16> %tile, splat (i16 {TILE})
      call void @air.write_imageblock_slice_to_texture_2d.i16.v4f32(p1 %image, p4 %first[i8, 0], i1 false, <2 x i16> zeroinitializer, <2 x i16> zeroinitializer, <2 x i16> %corner, i16 0, i1 false, i32 2)"""  # noqa: E501
    tile = air.builtin("tile", "threadgroup_position_in_grid", "ushort2")
    source = tile_function(body, EXPLICIT, air.texture("image", 0, access="write"), tile)
    block = rng.random((SIZE, SIZE, KEPT, 4), "f4")
    job = {"buffers": {"imageblock": block}, "textures": {0: "format=rgba32f,size=13x11"}}
    result = run_tiles(device, source, f"--tile-size={TILE},{TILE}", group=1, **job)
    np.testing.assert_array_equal(result.textures[0], block[:11, :13, 0])


def test_a_missing_imageblock_gives_its_size(device):
    body = "store i32 1, p4 $(call p4 @air.imageblock_data(<2 x i16> %place, i32 0, i16 0))"
    with pytest.raises(AssertionError, match=f"imageblock=zeros:{SIZE * SIZE * 16 * KEPT}"):
        run_tiles(device, tile_function(body, EXPLICIT), buffers={"imageblock": "zeros:64"})


def test_an_imageblock_has_one_layer(device, layers):
    data = air.Argument("stack", STACK_TYPE, "Stack", ("air.imageblock_data", *STACK_SIZE, *STACK))
    fragment = shade(f"%stack = freeze {STACK_TYPE} zeroinitializer", [], [data])
    target = {"color0": f"shape=2d_array,format=rgba32f,size={SIZE}x{SIZE}x2"}
    with pytest.raises(AssertionError, match="targets of several layers"):
        layers.draw(device, fragment, buffers={"imageblock": "zeros:65536"}, textures=target)


def test_a_late_discard_is_refused(cpu):
    data = air.Argument("stack", STACK_TYPE, "Stack", ("air.imageblock_data", *STACK_SIZE, *STACK))
    body = f"call void @air.discard_fragment()\n%stack = freeze {STACK_TYPE} zeroinitializer"
    assert "discards without early_fragment_tests" in tools.refusal(
        cpu.file(air.module(shade(body, [], [data]))), "-o", cpu.folder / "out.spv"
    )
