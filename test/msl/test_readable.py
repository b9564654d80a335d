"""MSL from AIR has the source's types, names, calls and loops, and still gives its results."""

import re

import numpy as np
import pytest

from harness import air, drawing, metal, synthetic, tools
from harness.arrays import bfloat16
from harness.drawing import texel

OUT = air.buffer("out", 0)
EXAMPLES = tools.ROOT / "examples"


@pytest.fixture
def build(tmp_path):
    """The MSL of a kernel, which clang accepts, and a function that runs it."""

    def build(source, *flags, constants=None):
        file = tmp_path / "out.metal"
        tools.air_opt("-", "-o", file, *flags, stdin=source)
        metal.check_syntax([file], tmp_path)
        kernels = metal.Kernels([(file.read_text(), constants or {})], tmp_path)

        def run(*buffers, threads=1, textures=None):
            results = kernels.run(0, dict(enumerate(buffers)), [1], [threads], textures)
            return kernels.textures if textures else results

        return file.read_text(), run

    return build


def test_the_manuals_pair(build, tmp_path, rng):
    msl, run = build((EXAMPLES / "particles.ll").read_text())
    manual = (tools.ROOT / "docs/msl.md").read_text()
    original = (EXAMPLES / "particles.metal").read_text()
    assert msl[msl.index("kernel") :].strip() in manual
    assert original[original.index("struct") :] in manual
    particles, wells = (
        np.float32(rng.uniform(-1, 1, (3, 2, 4))),
        np.float32(rng.uniform(-1, 1, (9, 4))),
    )
    wells[8].view(np.uint32)[0] = 5
    toward = wells[None, :5, :3] - particles[:, None, 0, :3]
    speed = particles[:, 1, :3] + (toward * ((toward**2).sum(2, keepdims=True) + 0.1) ** -1.5).sum(
        1
    )
    expected = np.stack([particles[:, 0, :3] + speed * wells[8, 1], speed], 1)
    np.testing.assert_allclose(run(particles, wells, threads=3)[0][..., :3], expected, 1e-5, 1e-5)


def test_members_of_every_kind(build):
    inner = air.Struct(
        "Range", 4, [(0, air.value("low", "short"), 0), (2, air.value("length", "ushort"), 0)]
    )
    members = [(0, air.value("on", "bool"), 0), (8, inner, 2), (16, air.value("new", "half2"), 0)]
    all = air.buffer("all", 1, air.Struct("Thing<2>", 24, members))
    body = """
      %thing = getelementptr [24 x i8], p1 %all, i32 1
      %range = getelementptr i32, p1 %thing[i32, 2], i32 %id
      %low = sext i16 $(load i16, p1 %range) to i32
      %on = zext i8 $(load i8, p1 %thing, !range !{i8 0, i8 2}) to i32
      store i32 $(add i32 %low, %on), p1 %out[i32, %id]
      store i16 7, p1 %range[i16, 1]
      store i32 1006648320, p1 %thing[i32, 4]"""
    msl, run = build(air.kernel(body, OUT, all, air.THREAD))
    assert "raw_" not in msl and "[1u].on" in msl and "alignas(8) Range range" in msl
    assert re.search(r"all\[1u\]\.range\[.*\]\.length = ushort\(7\)", msl)
    things = np.int16([[0] * 12, [1, 0, 0, 0, -5, 0, 9, 0, 0, 0, 0, 0]])
    out, things = run(np.zeros(2, np.int32), things, threads=2).values()
    assert out.tolist() == [-4, 10]
    assert things[1].tolist() == [1, 0, 0, 0, -5, 7, 9, 7, 0x3C00, 0x3C00, 0, 0]


def test_only_what_does_not_fit_is_raw(build):
    pair = air.Struct(
        "Pair", 12, [(0, air.value("tag", "uchar"), 0), (4, air.value("x", "float"), 0)]
    )
    body = """
      store float 0x3FB99999A0000000, p1 %pairs[float, 1]
      store i16 258, p1 %pairs[i16, 1]"""
    msl, run = build(air.kernel(body, air.buffer("pairs", 0, pair)))
    assert "pairs[0u].x = 0.1;" in msl and "pairs_ushort[1u] = " in msl
    assert "char padding_8[4];" in msl
    assert run(np.zeros(2, np.uint32))[0].tolist() == [258 << 16, np.float32(0.1).view(np.uint32)]


def test_an_index_past_a_vector_is_no_lane(build):
    body = "store float $(load float, p1 %all[float, %id]), p1 %out[float, %id]"
    vectors = air.buffer("out", 0, "float4"), air.buffer("all", 1, "float4")
    _, run = build(air.kernel(body, *vectors, air.THREAD))
    values = np.arange(8, dtype=np.float32)
    np.testing.assert_array_equal(run(np.zeros(8, np.float32), values, threads=8)[0], values)


def test_a_chosen_pointer_to_bytes_finds_its_element(build):
    body = """
      %from = select i1 $(icmp ult i32 %id, 3), p1 %all[<4 x i8>, %id], p1 %all
      store <4 x i8> $(load <4 x i8>, p1 %from), p1 %out[<4 x i8>, %id]"""
    vectors = air.buffer("out", 0, "uchar4"), air.buffer("all", 1, "uchar4")
    msl, run = build(air.kernel(body, *vectors, air.THREAD))
    values = np.arange(16, dtype=np.uint8)
    result = run(np.zeros(16, np.uint8), values, threads=4)[0]
    assert result.tolist() == [*range(12), *range(4)] and "all_u" not in msl


@pytest.mark.parametrize(("type", "threads"), [("i8", 4), ("i32", 1)])
def test_a_number_that_lies_over_bools_keeps_its_bytes(type, threads, build):
    body = f"store {type} $(load {type}, p1 %all[{type}, %id]), p1 %out[{type}, %id]"
    four = air.Struct("Flags", 4, [(0, air.value("all", "bool"), 4)])
    flags = air.buffer("out", 0, four), air.buffer("all", 1, four)
    _, run = build(air.kernel(body, *flags, air.THREAD))
    values = np.uint8([2, 1, 0, 200])
    np.testing.assert_array_equal(run(np.zeros(4, np.uint8), values, threads=threads)[0], values)


HALVES = air.Struct(
    "Halves", 16, [(0, air.value("on", "bool"), 8), (8, air.value("level", "uchar"), 8)]
)


@pytest.mark.parametrize("flags", [[], ["--disable-feature=int64"]])
def test_an_index_that_steps_back_is_not_of_the_member_before(flags, build):
    level = "$(load i8, p1 $(getelementptr i8, p1 %all[i8, 7], i32 $(load i32, p1 %out)))"
    body = f"store i32 $(zext i1 $(icmp ne i8 {level}, 0) to i32), p1 %out[i32, 1]"
    _, run = build(air.kernel(body, OUT, air.buffer("all", 1, HALVES)), *flags)
    assert run(np.uint32([1, 9]), np.uint8([0] * 8 + [2] * 8))[0].tolist() == [1, 1]


@pytest.mark.parametrize(("start", "sign", "expected"), [(-1, "add", 10), (4, "sub", 13)])
@pytest.mark.parametrize("flags", [[], ["--disable-feature=int64"]])
def test_backward_indices_of_32_bits(start, sign, expected, flags, build):
    """`pairs[0].a[k - 1]`, and `(pairs[0].a + 4)[-k]`."""
    members = [(0, air.value("a", "uint"), 4), (16, air.value("b", "uint"), 4)]
    fill = "\n".join(f"store i32 {10 + n}, p3 %pairs[i32, {n}]" for n in range(8))
    index = f"$({sign} i32 0, $(load i32, p1 %out))"
    place = f"$(getelementptr i32, p3 %pairs[i32, {start}], i32 {index})"
    pairs = air.buffer("pairs", 0, air.Struct("Pair", 32, members), space=3)
    _, run = build(
        air.kernel(f"{fill}\nstore i32 $(load i32, p3 {place}), p1 %out", OUT, pairs), *flags
    )
    assert run(np.uint32([1]))[0].tolist() == [expected]


def test_a_bool_that_is_copied_stays_one(build):
    body = "%flag = load i8, p1 %all, !range !{i8 0, i8 2}\nstore i8 %flag, p1 %out"
    msl, run = build(air.kernel(body, air.buffer("out", 0, "bool"), air.buffer("all", 1, "bool")))
    assert "uchar*" not in msl and run(np.uint8([0]), np.uint8([1]))[0].tolist() == [1]


@pytest.mark.parametrize("name", ["my__x", "gl_x", "größe"])
def test_a_varying_keeps_a_name_that_spirv_cross_would_not(name, tmp_path):
    source = drawing.full_screen(drawing.output(drawing.UV4)).replace('!"uv"', f'!"{name}"')
    tools.air_opt("-", "--entry=shade", "-o", file := tmp_path / "out.metal", stdin=source)
    metal.check_syntax([file], tmp_path)
    assert f"float2 {name};" in file.read_text()


def test_bfloats_stay_bfloats(build):
    place = "p1 %x[bfloat, %id]"
    body = f"store bfloat $(fmul bfloat $(load bfloat, {place}), 0xR3DCD), {place}"
    source = air.kernel(body, air.buffer("x", 0, "bfloat"), air.THREAD)
    values = np.array([3, -7.5], bfloat16)
    for flags in ([], ["--msl-version=3.0"]):
        msl, run = build(source, *flags)
        assert ("] *= bfloat(0.1);" in msl) != bool(flags)
        assert run(values, threads=2)[0].tolist() == (values * bfloat16(0.1)).tolist()


@pytest.mark.parametrize(
    ("call", "spelled", "inputs", "expected"),
    [
        ("i32 @air.max.s.i32", "max(int(", np.int32([-3, 2]), 2),
        ("i8 @air.add_sat.u.i8", "addsat(uchar(", np.uint8([200, 100]), 255),
        ("i16 @air.abs_diff.s.i16", "absdiff(short(", np.int16([-3, 2]), 5),
        ("float @air.pow.f32", "precise::pow(", np.float32([2, 3]), 8),
        ("float @air.fast_fmod.f32", " fmod(", np.float32([7, 4]), 3),
        ("half @air.atan2.f16", " atan2(", np.float16([0, 1]), 0),
    ],
)
def test_metals_functions_stay_calls(call, spelled, inputs, expected, build):
    type = call.split()[0]
    operands = ", ".join(f"{type} $(load {type}, p1 %out[{type}, {index}])" for index in (0, 1))
    name = {"i8": "uchar", "i16": "ushort", "i32": "uint"}.get(type, type)
    body = f"store {type} $(call {call}({operands})), p1 %out"
    msl, run = build(air.kernel(body, air.buffer("out", 0, name)))
    assert spelled in msl and run(inputs)[0][0] == expected


def test_helpers_keep_their_names(build):
    helper = "define internal i32 @_ZN4math6squareIjEET_S1_(i32 %x) {\nret i32 $(mul i32 %x, %x)\n}"
    body = "store i32 $(call i32 @_ZN4math6squareIjEET_S1_(i32 %id)), p1 %out[i32, %id]"
    msl, run = build(air.kernel(body, OUT, air.THREAD, prelude=helper))
    assert "static uint square(" in msl and run(np.zeros(3, np.uint32), threads=3)[0].tolist() == [
        0,
        1,
        4,
    ]


def test_a_load_does_not_move_past_a_store(build):
    body = "%old = load i32, p1 %out\nstore i32 5, p1 %out\nstore i32 %old, p1 %out[i32, 1]"
    assert build(air.kernel(body, OUT))[1](np.uint32([3, 0]))[0].tolist() == [5, 3]


def test_lanes_and_threadgroup_memory(build):
    total = "$(call i32 @air.simd_sum.u.i32(i32 %id))"
    body = f"""
      store i32 {total}, p3 @_ZZ4testE7partial[i32, $(lshr i32 %id, 5)]
      call void @air.wg.barrier(i32 2, i32 1)
      store i32 $(load i32, p3 @_ZZ4testE7partial[i32, $(and i32 %id, 1)]), p1 %out[i32, %id]"""
    shared = "@_ZZ4testE7partial = internal addrspace(3) global [2 x i32] undef"
    msl, run = build(air.kernel(body, OUT, air.THREAD, prelude=shared))
    assert "threadgroup uint partial[2];" in msl and "simd_sum(id)" in msl
    assert run(np.zeros(64, np.uint32), threads=64)[0][:2].tolist() == [496, 1520]


@pytest.mark.parametrize("flags", [[], ["--buffers=views"]])
@pytest.mark.parametrize("is_reference", [True, False])
def test_what_argument_buffers_hold(is_reference, flags, build):
    members = [
        (0, air.buffer("to", 0), 0),
        (8, air.texture("maps", 1), 2),
        (24, air.sampler("by", 3), 0),
    ]
    table = air.buffer(
        "table", 0, air.Struct("Table", 32, members), space=2, reference=is_reference
    )
    row = "%table" if is_reference else "$(getelementptr [32 x i8], p2 %table, i32 %id)"
    image = "$(load p1, p2 $(getelementptr p1, p2 %row[p1, 1], i32 $(add i32 %id, 1)))"
    color = drawing.sample(
        image, "$(load p2, p2 %row[p1, 3])", "zeroinitializer", lod="i1 true, float 0.0"
    )
    body = f"""%row = getelementptr i8, p2 {row}, i32 0
      store float $(extractelement <4 x float> {color}, i32 1), p1 $(load p1, p2 %row)"""
    msl, run = build(air.kernel(body, table, air.THREAD), *flags)
    assert (".maps[" in msl) == (is_reference and not flags)
    # The stand-in's texture is the address of its sizes and of its texels' address.
    texels, result = np.float32([1, 2.5, 3, 4]), np.zeros(1, np.float32)
    described = np.uint64([1 | 1 << 32, 1, texels.ctypes.data])
    run(np.uint64([result.ctypes.data, 0, described.ctypes.data, 0]))
    assert result[0] == 2.5


def test_an_argument_buffer_has_no_padding_to_take_ids(build):
    members = [(0, air.value("gloss", "float"), 0), (16, air.texture("map", 1), 0)]
    table = air.buffer("table", 1, air.Struct("Table", 32, members), space=2, reference=True)
    msl, run = build(air.kernel("store i32 $(load i32, p2 %table), p1 %out", OUT, table))
    assert "alignas(16) texture2d<float> map" in msl and "padding" not in msl
    assert run(np.uint32([0]), np.arange(5, 13, dtype=np.uint32))[0].tolist() == [5]


def test_a_null_texture_is_not_measured(build):
    null = "$(call i1 @air.is_null_texture_2d(p1 %image))"
    source = air.kernel(
        f"store i32 $(zext i1 {null} to i32), p1 %out", OUT, air.texture("image", 0)
    )
    msl, _ = build(source)
    assert "is_null_texture(image)" in msl and "get_width" not in msl


def test_fences_reach_only_textures_that_exist():
    def fenced(handle):
        place = f"p1 {handle}, <2 x i32> zeroinitializer"
        return f"""call void @air.fence_texture_2d(p1 {handle})
          call void @air.write_texture_2d.v4f32({place}, <4 x float> {texel("read_texture_2d.v4f32", place, "i32 0, i32 3")}, i32 0, i32 3)"""  # noqa: E501

    image = air.texture("image", 0, access="read_write")
    gated = air.kernel(fenced("%image"), image.gated("on"), constants=[("on", "bool")])
    assert re.search(r"if \(\w+\) image.fence\(\);", tools.air_opt("--emit=msl", stdin=gated))
    table = air.buffer("table", 1, air.Struct("Table", 8, [(0, image, 0)]), space=2, reference=True)
    held = air.kernel(f"%held = load p1, p2 %table\n{fenced('%held')}", table)
    assert "a fence on a texture of an argument buffer" in tools.refusal("--emit=msl", stdin=held)


def test_texture_atomics_and_cube_faces(build):
    face = texel(
        "read_texture_cube.u.v4i32",
        "p1 %cube, <2 x i32> zeroinitializer, i32 4, i32 0, i32 1",
        type="<4 x i32>",
    )
    add = "air.atomic_fetch_add_explicit_texture_2d.u.v4i32"
    corner = "p1 %sums, <2 x i32> zeroinitializer"
    body = f"call <4 x i32> @{add}({corner}, <4 x i32> {face}, i32 0, i32 3)"
    sums = air.texture("sums", 0, texel="uint", access="read_write")
    _, run = build(air.kernel(body, sums, air.texture("cube", 1, "texturecube", "uint", "read")))
    textures = {
        0: np.ones((1, 1, 1, 4), np.uint32),
        1: np.arange(24, dtype=np.uint32).reshape(6, 1, 1, 4),
    }
    assert run(threads=3, textures=textures)[0][0, 0, 0, 0] == 1 + 3 * 16


def test_64_bit_atomics(build):
    value = "i64 $(shl i64 $(zext i32 %id to i64), 40)"
    call = "@air.atomic.global.{}.u.i64(p1 %out, " + value + ", i32 0, i32 2, i1 true)"
    _, run = build(air.kernel(f"call void {call.format('max')}", OUT, air.THREAD))
    assert run(np.uint64([5]), threads=4)[0][0] == 3 << 40
    source = air.kernel(f"call void {call.format('add')}", OUT, air.THREAD)
    assert "64-bit atomics" in tools.refusal("--emit=msl", stdin=source)


def test_gated_arguments_share_a_slot(build):
    body = """
      br i1 $(icmp ne i8 $(load i8, p2 @wide), 0), label %one, label %other
    one:
      store i32 $(call i32 @air.get_depth_texture_3d(p1 %volume, i32 0)), p1 %out
      ret void
    other:
      store i32 $(call i32 @air.get_width_texture_2d(p1 %plane, i32 0)), p1 %out
      ret void"""
    textures = (
        air.texture("volume", 0, "texture3d").gated("wide"),
        air.texture("plane", 0).gated("flat"),
    )
    msl, _ = build(air.kernel(body, OUT, *textures, constants=[("wide", "bool"), ("flat", "bool")]))
    for name, constant in (("volume", "wide"), ("plane", "flat")):
        (gate,) = re.findall(rf"{name} \[\[texture\(0\), function_constant\((\w+)\)\]\]", msl)
        assert re.search(rf"constant bool {gate} = .*\b{constant}\b", msl)
        assert f"constant bool {constant} [[function_constant(" in msl


def test_stages_keep_their_widths_and_names(tmp_path):
    tint, index = (
        air.varying("tint", "half4", "center", "perspective"),
        air.varying("index", "short", "flat"),
    )
    body = drawing.output("%tint", "color0_0", "<4 x half>")
    source = drawing.full_screen(body, tint, index, outputs=[air.color(0, "half4")])
    file = tmp_path / "shade.metal"
    tools.air_opt("--entry=shade", "-o", file, stdin=source)
    metal.check_syntax([file], tmp_path)
    for line in ("half4 tint;", "short index [[flat]];", "half4 color0_0 [[color(0)]];"):
        assert line in file.read_text()
    assert "out.color0_0 = in.tint;" in file.read_text()


def test_fusion_is_on_raw_words_where_it_is_asked_for():
    source = synthetic.record_loop()
    assert "packed_" not in tools.air_opt("--emit=msl", stdin=source)
    assert "packed_" in tools.air_opt(
        "--emit=msl", "--lower-air", "--fuse-wide-loads", stdin=source
    )
    lowered = tools.air_opt("--target=metal", "--lower-air", stdin=source)
    assert "--buffers=views" in tools.refusal("--emit=msl", "--fuse-wide-loads", stdin=lowered)


def test_too_many_values_for_spirv_cross():
    assert "more than 10000 values" in tools.refusal(
        "--emit=msl", stdin=synthetic.many_phis(10_001)
    )
