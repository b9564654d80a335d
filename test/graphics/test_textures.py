"""Each way of reading and writing a texture, down to known pixels."""

import numpy as np
import pytest

from harness import air
from harness.air import THREAD, buffer, builtin, constexpr_sampler, kernel, sampler, texture
from harness.arrays import assert_same, random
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

IMAGE, SAMPLER = texture("image", 0), sampler("sampler", 0)
HANDLES = "p1 %image, p2 %sampler"
NO_OFFSET, PLAIN = "i1 true, <2 x i32> zeroinitializer", "i1 false, float 0.0, float 0.0, i32 0"
U, V = (f"$(extractelement <2 x float> %uv, i32 {lane})" for lane in (0, 1))
PIXEL = "$(shufflevector <4 x float> %position, <4 x float> poison, <2 x i32> <i32 0, i32 1>)"
COLUMN = (
    "$(call i32 @air.convert.u.i32.f.f32(float $(extractelement <4 x float> %position, i32 0)))"
)
GRID = builtin("at", "thread_position_in_grid", "uint2")


@pytest.fixture
def image(rng):
    return random(rng, np.float32, (8, 8, 4), 0, 1)


def shade(device, value, *inputs, properties="", prelude="", flags=(), **job):
    source = full_screen(output(value), *inputs, prelude=prelude)
    state = f"--sampler=0={properties}".rstrip("=")
    return draw(device, source, state, *flags, **job).textures["color0"]


def shifted(image, x, y):
    """The texels at an offset, clamped to the edge."""
    rows, columns = (np.clip(np.arange(8) + by, 0, 7) for by in (y, x))
    return image[rows][:, columns]


def gathered(image, x=0, y=0):
    return np.dstack(
        [shifted(image, x + dx, y + dy) for dx, dy in ((0, 1), (1, 1), (1, 0), (0, 0))]
    )


def test_constant_and_run_time_offsets(device, image):
    for offset in ("<i32 2, i32 -1>", "$(load <2 x i32>, p2 %offset)"):
        value = sample("%image", "%sampler", offset=offset)
        inputs = IMAGE, SAMPLER, buffer("offset", 0, "int2", space=2, reference=True)
        pixels = shade(device, value, *inputs, textures={0: image}, buffers=[np.int32([2, -1])])
        assert_same(pixels, shifted(image, 2, -1))


def test_run_time_offset_is_in_texels_of_the_level_that_is_read(device, image):
    """This sampler has no mip filter, so it reads level 0 whatever it is asked for."""
    value = sample(
        "%image", "@plain", offset="$(load <2 x i32>, p2 %offset)", lod="i1 true, float 1.0"
    )
    inputs = IMAGE, buffer("offset", 0, "int2", space=2, reference=True)
    job = {"textures": {0: ("", image, image[:4, :4])}, "buffers": [np.int32([2, -1])]}
    pixels = shade(device, value, *inputs, prelude=constexpr_sampler("plain", NEAREST), **job)
    assert_same(pixels, shifted(image, 2, -1))


def test_quads_include_helpers_at_any_subgroup_size(device):
    """Quads that hang over the target's odd size, or over the triangle's edge, have helpers."""
    x = "float $(extractelement <4 x float> %position, i32 0)"
    is_odd = f"i1 $(trunc i32 {COLUMN} to i1)"
    results = [
        f"$(call float @air.quad_shuffle_xor.f32({x}, i16 1))",
        f"$(call float @air.quad_broadcast.f32({x}, i16 3))",
        f"$(call float @air.quad_sum.f32({x}))",
        f"$(uitofp i1 $(call i1 @air.quad_any({is_odd})) to float)",
    ]
    pixels = shade(device, vector("float", *results), size=7)
    columns = np.arange(7)
    expected = [(columns ^ 1) + 0.5, (columns | 1) + 0.5, 4 * (columns | 1), np.ones(7)]
    assert_same(pixels, np.stack(expected, -1))


def test_constexpr_sampler_filters_and_repeats(device, image):
    repeat = NEAREST & ~0x1FF | 0o222 | LINEAR
    value = sample("%image", "@smooth", "$(fadd <2 x float> %uv, <float 1.0625, float 0.0>)")
    pixels = shade(
        device, value, IMAGE, prelude=constexpr_sampler("smooth", repeat), textures={0: image}
    )
    assert_same(pixels, (image + np.roll(image, -1, 1)) / 2)


@pytest.mark.parametrize("constexpr", [False, True], ids=["bound", "constexpr"])
def test_depth_comparison(constexpr, device, image):
    state = constexpr_sampler("less", NEAREST & ~(15 << 16) | 1 << 16)
    operands = (
        f"p1 %image, p2 {'@less' if constexpr else '%sampler'}, i32 1, <2 x float> %uv, float {U}",
        NO_OFFSET,
    )
    lit = texel("sample_compare_depth_2d.f32", *operands, PLAIN, type="float")
    pixels = shade(
        device,
        vector("float", lit, 0.0, 0.0, 0.0),
        texture("image", 0, "depth2d"),
        SAMPLER,
        properties="compare=less",
        prelude=state,
        textures={0: ("format=depth32f", image[..., 0])},
    )
    assert_same(pixels[..., 0], (np.arange(8) + 0.5) / 8 < image[..., 0])


@pytest.mark.parametrize("face", range(6))
def test_cube_face(face, device, rng):
    s, t = (f"$(fsub float $(fmul float {each}, 2.0), 1.0)" for each in (U, V))
    minus_s, minus_t = f"$(fneg float {s})", f"$(fneg float {t})"
    x, y, z = [
        (1.0, minus_t, minus_s),
        (-1.0, minus_t, s),
        (s, 1.0, t),
        (s, -1.0, minus_t),
        (s, minus_t, 1.0),
        (minus_s, minus_t, -1.0),
    ][face]
    value = texel(
        "sample_texture_cube.v4f32", HANDLES, f"<3 x float> {vector('float', x, y, z)}", PLAIN
    )
    faces = random(rng, np.float32, (6, 8, 8, 4))
    inputs = texture("image", 0, "texturecube"), SAMPLER
    assert_same(shade(device, value, *inputs, textures={0: ("shape=cube", faces)}), faces[face])


def test_array_layer_per_pixel(device, rng):
    operands = HANDLES, f"<2 x float> %uv, i32 $(urem i32 {COLUMN}, 3)", NO_OFFSET, PLAIN
    layers = random(rng, np.float32, (3, 8, 8, 4))
    inputs = texture("image", 0, "texture2d_array"), SAMPLER
    pixels = shade(
        device,
        texel("sample_texture_2d_array.v4f32", *operands),
        *inputs,
        textures={0: ("shape=2d_array", layers)},
    )
    assert_same(pixels, np.stack([layers[x % 3, :, x] for x in range(8)], 1))


#: Every texel of level n holds n. Drawn at 8x8, level 1 fits.
LEVELS = ("", *(np.full((16 >> level, 16 >> level, 4), level, np.float32) for level in range(5)))
GRADIENTS = "<2 x float> <float 0.5, float 0.0>, <2 x float> <float 0.0, float 0.5>, float 0.0"


@pytest.mark.parametrize(
    ("name", "operands", "mip", "level"),
    [
        ("", f"{NO_OFFSET}, {PLAIN}", "nearest", 1),
        ("", f"{NO_OFFSET}, {PLAIN}", "none", 0),
        ("", f"{NO_OFFSET}, i1 false, float 1.0, float 0.0, i32 0", "nearest", 2),
        ("", f"{NO_OFFSET}, i1 true, float 2.5, float 0.0, i32 0", "linear", 2.5),
        ("", f"{NO_OFFSET}, i1 false, float 0.0, float 3.0, i32 0", "nearest", 3),
        ("_grad", f"{GRADIENTS}, {NO_OFFSET}, i32 0", "nearest", 3),
    ],
    ids=["implicit", "no-mips", "bias", "level", "clamp", "gradient"],
)
def test_mip_selection(name, operands, mip, level, device):
    value = texel(f"sample_texture_2d{name}.v4f32", HANDLES, "<2 x float> %uv", operands)
    assert_same(
        shade(device, value, IMAGE, SAMPLER, properties=f"mip={mip}", textures={0: LEVELS}), level
    )


def test_queries(device):
    sizes = [
        f"$(call i32 @air.get_{what}_texture_2d(p1 %image{level}))"
        for what, level in (("width", ", i32 2"), ("height", ", i32 0"), ("num_mip_levels", ""))
    ]
    sizes = [f"$(call float @air.convert.f.f32.u.i32(i32 {size}))" for size in sizes]
    lod = (
        f"$(call float @air.calculate_unclamped_lod_texture_2d({HANDLES}, <2 x float> %uv, i32 0))"
    )
    pixels = shade(
        device,
        vector("float", *sizes, lod),
        IMAGE,
        SAMPLER,
        properties="mip=linear",
        textures={0: LEVELS},
    )
    assert_same(pixels, [4, 16, 5, 1], slack=100)


def test_gather(device, image):
    corner = "<2 x float> $(fadd <2 x float> %uv, splat (float 0.0625))"
    value = texel(
        "gather_texture_2d.v4f32",
        HANDLES,
        corner,
        "i1 true, <2 x i32> <i32 -2, i32 1>, i32 2, i32 0",
    )
    assert_same(
        shade(device, value, IMAGE, SAMPLER, textures={0: image}), gathered(image[..., 2], -2, 1)
    )


def test_gather_with_comparison(device, image):
    operands = (
        HANDLES,
        "i32 1, <2 x float> $(fadd <2 x float> %uv, splat (float 0.0625)), float 0.5",
        NO_OFFSET,
        "i32 0",
    )
    inputs = texture("image", 0, "depth2d"), SAMPLER
    textures = {0: ("format=depth32f", image[..., 0])}
    pixels = shade(
        device,
        texel("gather_compare_depth_2d.f32", *operands),
        *inputs,
        properties="compare=greater",
        textures=textures,
    )
    assert_same(pixels, gathered(image[..., 0] < 0.5))


@pytest.mark.parametrize("handle", ["@pixels", "%sampler"], ids=["constexpr", "bound"])
@pytest.mark.parametrize("operation", ["offset", "gather", "array"])
def test_pixel_coordinates(operation, handle, device, image):
    handles, layered = f"p1 %image, p2 {handle}", operation == "array"
    corner = f"<2 x float> $(fadd <2 x float> {PIXEL}, splat (float 0.5))"
    value, expected = {
        "offset": (sample("%image", handle, PIXEL, "<i32 1, i32 2>"), shifted(image, 1, 2)),
        "gather": (
            texel("gather_texture_2d.v4f32", handles, corner, NO_OFFSET, "i32 1, i32 0"),
            gathered(image[..., 1]),
        ),
        "array": (
            texel(
                "sample_texture_2d_array.v4f32",
                handles,
                f"<2 x float> {PIXEL}, i32 1",
                NO_OFFSET,
                PLAIN,
            ),
            image,
        ),
    }[operation]
    pixels = shade(
        device,
        value,
        texture("image", 0, "texture2d_array") if layered else IMAGE,
        SAMPLER,
        properties="coord=pixel",
        flags=["--pixel-sampler=0"],
        prelude=constexpr_sampler("pixels", NEAREST | PIXEL_COORDINATES),
        textures={0: ("shape=2d_array", np.stack([1 - image, image])) if layered else image},
    )
    assert_same(pixels, expected)


def test_high_slots_do_not_collide(device, image):
    """Texture 40 and sampler 8 once shared a binding elsewhere."""
    inputs = texture("image", 40), sampler("sampler", 8), texture("last", 127)
    value = f"$(fadd <4 x float> {sample('%image', '%sampler')}, {sample('%last', '%sampler')})"
    pixels = shade(
        device, value, *inputs, flags=["--sampler=8"], textures={40: image, 127: 2 * image}
    )
    assert_same(pixels, 3 * image)


def test_handles_through_structs_calls_and_selects(device, image):
    helper = f"""
    define internal <4 x float> @fetch(p0 %material, <2 x float> %uv) noinline {{
      %image = load p1, p0 %material[p1, 1]
      ret <4 x float> {sample("%image", "$(load p2, p0 %material[p1, 2])", lod="i1 true, float 0.0")}
    }}"""
    body = f"""
      %material = alloca {{ float, p1, p2 }}
      store p1 $(select i1 $(icmp ult i32 {COLUMN}, 3), p1 %image, p1 %other), p0 %material[p1, 1]
      store p2 %sampler, p0 %material[p1, 2]
      {output("$(call <4 x float> @fetch(p0 %material, <2 x float> %uv))")}"""
    source = full_screen(body, IMAGE, texture("other", 1), SAMPLER, prelude=helper)
    pixels = draw(device, source, "--sampler=0", textures={0: image, 1: -image}).textures["color0"]
    assert_same(pixels, image * np.where(np.arange(8) < 3, 1, -1)[:, None])


@pytest.mark.usefixtures("recent_driver")
@pytest.mark.parametrize("guarded", [False, True], ids=["in-range", "clamped"])
def test_texture_array_with_a_run_time_index(guarded, device, rng):
    images = random(rng, np.float32, (3, 8, 8, 4))
    index = COLUMN if guarded else f"$(urem i32 {COLUMN}, 3)"
    value = sample(f"$(load p1, p0 %images[p1, {index}])", "%sampler", lod="i1 true, float 0.0")
    if guarded and device.device == "cpu":
        pytest.skip("the reference has no rule for a handle from outside its array")
    flags = ["--guard-bounds"] * guarded
    pixels = shade(
        device,
        value,
        texture("images", 0, count=3),
        SAMPLER,
        flags=flags,
        textures=dict(enumerate(images)),
    )
    assert_same(
        pixels, np.stack([images[min(x, 2) if guarded else x % 3, :, x] for x in range(8)], 1)
    )


MATERIAL = air.Struct(
    "Material",
    32,
    [
        (0, air.value("tint", "float4"), 0),
        (16, texture("albedo", 1), 0),
        (24, sampler("filter", 2), 0),
    ],
)


def test_textures_in_a_nested_argument_buffer(device, image):
    scene = air.Struct("Scene", 80, [(0, texture("sky", 0), 2), (16, MATERIAL, 2)])
    second = "$(load p2, p2 %scene[p1, 9])"
    body = f"""
      %albedo = fmul <4 x float> {sample("$(load p1, p2 %scene[p1, 8])", second)}, $(load <4 x float>, p2 %scene[p1, 6])
      %sky = fadd <4 x float> {sample("$(load p1, p2 %scene[p1, 1])", second)}, {sample("%image", second)}
      {output("$(fadd <4 x float> %albedo, %sky)")}"""
    contents = np.zeros(20, np.float32)
    contents[12:16] = 1, 2, 3, 4
    places = {
        0: "texture:other",
        8: "texture:sky",
        32: "texture:other",
        40: "sampler:near",
        64: "texture:albedo",
        72: "sampler:near",
    }
    result = draw(
        device,
        full_screen(body, buffer("scene", 0, scene, space=2, reference=True), IMAGE),
        "--sampler=near",
        *(f"--embed=0:{offset}={handle}" for offset, handle in places.items()),
        buffers=[contents],
        textures={
            0: image,
            "sky": 10 * image[::-1],
            "albedo": 100 * image[:, ::-1],
            "other": -image,
        },
    )
    assert_same(
        result.textures["color0"], image + 10 * image[::-1] + 100 * image[:, ::-1] * [1, 2, 3, 4]
    )


@pytest.mark.usefixtures("recent_driver")
def test_materials_indexed_at_run_time(device, rng):
    handles = "$(load p1, p1 %material[p1, 2])", "$(load p2, p1 %material[p1, 3])"
    body = f"""
      %material = getelementptr [32 x i8], p1 %materials, i32 $(urem i32 {COLUMN}, 3)
      %albedo = fmul <4 x float> {sample(*handles, lod="i1 true, float 0.0")}, $(load <4 x float>, p1 %material)
      {output("%albedo")}"""
    images, materials = random(rng, np.float32, (3, 8, 8, 4)), np.zeros((3, 8), np.float32)
    materials[:, :4] = [[1], [2], [3]]
    embed = [f"--embed=0:{32 * i + 16}=texture:albedo{2 - i}" for i in range(3)]
    embed += [f"--embed=0:{32 * i + 24}=sampler:near" for i in range(3)]
    source = full_screen(body, buffer("materials", 0, MATERIAL, access="read"))
    textures = {f"albedo{i}": each for i, each in enumerate(images)}
    pixels = draw(
        device, source, "--sampler=near", *embed, buffers=[materials], textures=textures
    ).textures["color0"]
    assert_same(pixels, np.stack([images[2 - x % 3, :, x] * (x % 3 + 1) for x in range(8)], 1))


@pytest.mark.usefixtures("recent_driver")
@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
def test_kernel_updates_a_texture_of_any_format(dtype, device, image):
    read = texel("read_texture_2d.v4f32", "p1 %image, <2 x i32> %at, i32 0, i32 3")
    body = f"call void @air.write_texture_2d.v4f32(p1 %image, <2 x i32> %at, <4 x float> $(fsub <4 x float> splat (float 1.0), {read}), i32 0, i32 3)"
    one = 255 if dtype == np.uint8 else 1
    image = (image * one).astype(dtype)
    source = kernel(body, texture("image", 0, access="read_write"), GRID)
    assert_same(
        device.run(source, threads=(8, 8), group=(4, 4), textures={0: image}).textures[0],
        one - image,
    )


def test_size_of_a_written_texture_at_a_level(device):
    size = "$(call i32 @air.get_width_texture_2d(p1 %image, i32 %id))"
    source = kernel(
        f"store i32 {size}, p1 %out[i32, %id]",
        texture("image", 0, access="write"),
        buffer("out", 0),
        THREAD,
    )
    levels = ("", *(np.zeros((size, size, 4), np.float32) for size in (12, 6, 3, 1)))
    result = device.run(source, threads=4, buffers=[np.zeros(4, np.uint32)], textures={0: levels})
    assert result[0].tolist() == [12, 6, 3, 1]


def test_reads_outside_give_zero_and_writes_are_dropped(device, image):
    read = texel(
        "read_texture_2d.v4f32",
        "p1 %image, <2 x i32> $(sub <2 x i32> %at, splat (i32 2)), i32 0, i32 1",
    )
    body = f"call void @air.write_texture_2d.v4f32(p1 %copy, <2 x i32> %at, <4 x float> {read}, i32 0, i32 2)"
    source = kernel(
        body, texture("image", 0, access="read"), texture("copy", 1, access="write"), GRID
    )
    textures = {0: image, 1: np.ones((12, 12, 4), np.float32)}
    copy = device.run(source, threads=(16, 16), group=(4, 4), textures=textures).textures[1]
    assert_same(copy, np.pad(image, ((2, 2), (2, 2), (0, 0))))


def test_storage_cube_takes_a_face_not_a_direction(device, rng):
    place = "<2 x i32> $(shufflevector <3 x i32> %at, <3 x i32> poison, <2 x i32> <i32 0, i32 1>)"
    read = texel("read_texture_cube.v4f32", "p1 %image", place, "i32 %face, i32 0, i32 1")
    body = f"""
      %face = extractelement <3 x i32> %at, i32 2
      call void @air.write_texture_cube.v4f32(p1 %copy, {place}, i32 $(sub i32 5, %face), <4 x float> {read}, i32 0, i32 2)"""
    cubes = (
        texture("image", 0, "texturecube", access="read"),
        texture("copy", 1, "texturecube", access="write"),
    )
    source = kernel(body, *cubes, builtin("at", "thread_position_in_grid", "uint3"))
    faces = random(rng, np.float32, (6, 4, 4, 4))
    textures = {0: ("shape=cube", faces), 1: ("shape=cube", 0 * faces)}
    assert_same(
        device.run(source, threads=(4, 4, 6), group=(4, 4), textures=textures).textures[1],
        faces[::-1],
    )


def test_texture_atomics(device):
    operands = "p1 %counts, <2 x i32> $(lshr <2 x i32> %at, splat (i32 1)), <4 x i32> splat (i32 3), i32 0, i32 3"
    body = f"call <4 x i32> @air.atomic_fetch_add_explicit_texture_2d.u.v4i32({operands})"
    source = kernel(body, texture("counts", 0, texel="uint", access="read_write"), GRID)
    counts = np.arange(16, dtype=np.uint32).reshape(4, 4)
    assert_same(
        device.run(source, threads=(8, 8), group=(4, 4), textures={0: counts})
        .textures[0]
        .squeeze(),
        counts + 12,
    )


def test_texture_buffer_and_multisample_reads(device, rng):
    line = texel("read_texture_buffer_1d.v4f32", f"p1 %line, i32 {COLUMN}, i32 1")
    samples = texel(
        "read_texture_2d_ms.v4f32", "p1 %samples, <2 x i32> <i32 1, i32 2>, i32 3, i32 1"
    )
    inputs = (
        texture("line", 0, "texture_buffer", access="read"),
        texture("samples", 1, "texture2d_ms", access="read"),
    )
    texels = random(rng, np.float32, (8, 4))
    textures = {0: ("shape=buffer", texels), 1: "shape=2d_ms,format=rgba16f,size=4x4,fill=1:2:3:4"}
    pixels = shade(device, f"$(fadd <4 x float> {line}, {samples})", *inputs, textures=textures)
    assert_same(pixels, texels + np.arange(1, 5))
