"""What --check calls different, and what it leaves open. The device runs a second module."""

import numpy as np
import pytest

from harness import air, drawing, synthetic, tools
from harness.air import THREAD, buffer, kernel
from harness.arrays import bfloat16

OUT, IN = buffer("out", 0), buffer("in", 1)
FLOATS = {"float": np.float32, "half": np.float16, "bfloat": bfloat16}


@pytest.fixture
def verdict(vulkan):
    def check(body, other, given, *flags, threads=None, group=1, size=256, prelude=""):
        source, compiled = (kernel(x, OUT, IN, THREAD, prelude=prelude) for x in (body, other))
        result = vulkan.run(
            source,
            *("--check", f"--compiled={vulkan.file(compiled)}", *flags),
            threads=threads or len(given),
            group=group,
            buffers=[f"zeros:{size}", given],
            expect=None,
        )
        return f"{result.status}: {result.message}"

    return check


def copying(type, offset):
    """Stores the element that lies `offset` after the thread's own."""
    value = f"$(load {type}, p1 %in[{type}, $(add i32 %id, {offset})])"
    return f"store {type} {value}, p1 %out[{type}, %id]"


@pytest.mark.parametrize(
    ("type", "close", "far"),
    [("float", 2**-17, 2**-12), ("half", 2**-9, 2**-6), ("bfloat", 2**-6, 2**-4)],
)
@pytest.mark.parametrize("scale", [2**-12, 1, 2**12])
def test_tolerance_follows_the_data(type, close, far, scale, verdict):
    right = np.array([1, 1.5, 2**-20]) * scale
    for wrong, status in [
        (right + close * scale, "equal"),
        (right + np.array([0, 0, far * scale]), "different"),
        (right * 0, "different"),
    ]:
        given = np.r_[right, wrong].astype(FLOATS[type])
        assert verdict(copying(type, 0), copying(type, 3), given, threads=3).startswith(status)


def test_a_huge_value_hides_nothing(verdict):
    given = np.float32([1e30, 1, 2, 1e30, 1, 3])
    assert "1 element differs" in verdict(
        copying("float", 0), copying("float", 3), given, threads=3
    )


def test_a_given_tolerance_is_absolute_below_one(verdict):
    job = copying("float", 0), copying("float", 1), np.float32([1e-3, 0])
    assert verdict(*job, "--tolerance=1e-2", threads=1).startswith("equal")
    assert verdict(*job, "--tolerance=1e-4", threads=1).startswith("different")


def test_dark_texels_of_16_bits_are_compared(vulkan):
    def shader(level):
        return drawing.full_screen(drawing.output(f"splat (float {level})"))

    target = {"color0": "format=rgba16,size=2x2"}
    flags = "--check", f"--compiled={vulkan.folder}/black.mlir"
    tools.air_opt(vulkan.file(shader(0.0)), "--entry=shade", "-o", vulkan.folder / "black.mlir")
    drawing.draw(vulkan, shader(2**-8), *flags, textures=target, expect="different")


def as_bits(expression):
    load = "%x = load float, p1 %in[i32, %id]\n"
    return f"{load}store i32 $(bitcast float $({expression}) to i32), p1 %out[i32, %id]"


@pytest.mark.parametrize(
    ("expression", "x", "bits", "words"),
    [
        ("fmul float %x, 0.0", np.inf, 0x7FC12345, "payload of a NaN"),
        ("fmul float %x, 0x4200000000000000", 1e-40, 0, "denormals"),
        ("select i1 $(fcmp ogt float %x, 0.0), float 2.0, float 0.0", 1e-40, 0, "denormals"),
        ("call float @air.exp.f32(float %x)", 0, 0x3F7FFFFF, "rounding"),
        ("fmul float %x, 2.0", 1, 0x7FC12345, "different"),
    ],
)
def test_floats_that_are_stored_by_their_bits(expression, x, bits, words, verdict):
    assert words in verdict(as_bits(expression), f"store i32 {bits}, p1 %out", np.float32([x]))


def test_a_formula_that_magnifies_rounding(vulkan):
    """One step of a half varying near 1, to the power of 3,000, is a factor of four."""

    def shader(change):
        vertex = air.entry(
            "vertex",
            "screen",
            "%position = load <4 x float>, p1 %in[<4 x float>, %id]\n%cosine = freeze half 0xH3BFE",
            [IN, air.builtin("id", "vertex_id")],
            [air.POSITION, air.varying("cosine", "half")],
        )
        base = f"$(fadd float $(fpext half %cosine to float), {change})"
        shine = f"$(call float @air.pow.f32(float {base}, float 3000.0))"
        body = drawing.output(drawing.vector("float", *[shine] * 4))
        inputs = [air.varying("cosine", "half", "center", "perspective")]
        return air.module(vertex, air.entry("fragment", "shade", body, inputs, [air.color()]))

    other = vulkan.folder / "other.mlir"
    tools.air_opt(vulkan.file(shader(2**-11)), "--entry=shade", "-o", other)
    corners = {"v1": np.float32([[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]])}
    flags = "--check", f"--compiled={other}"
    result = drawing.draw(
        vulkan, shader(0.0), *flags, size=2, buffers=corners, expect="undetermined"
    )
    assert "rounding" in result.message


@pytest.mark.parametrize(("edge", "words"), [(2.5, "an edge"), (2.75, "different")])
def test_a_pixel_centre_on_an_edge(edge, words, vulkan):
    """The device leaves out column 2, as it may if the triangle's left edge runs through it."""
    load = "%position = load <4 x float>, p1 %in[<4 x float>, %id]"
    vertex = air.entry(
        "vertex", "screen", load, [IN, air.builtin("id", "vertex_id")], [air.POSITION]
    )

    def shader(first):
        drawn = f"$(fcmp ogt float $(extractelement <4 x float> %position, i32 0), {first})"
        body = drawing.output(drawing.vector("float", *[f"$(uitofp i1 {drawn} to float)"] * 4))
        inputs = [air.FRAGMENT_POSITION]
        return air.module(vertex, air.entry("fragment", "shade", body, inputs, [air.color()]))

    other = vulkan.folder / "other.mlir"
    tools.air_opt(vulkan.file(shader(3.0)), "--entry=shade", "-o", other)
    left = (5 - edge) / 4 - 1
    corners = {"v1": np.float32([[left, -9, 0, 1], [left, 9, 0, 1], [9, 0, 0, 1]])}
    flags = "--check", f"--compiled={other}"
    assert words in str(drawing.draw(vulkan, shader(0.0), *flags, buffers=corners, expect=None))


ADD = "call i32 @air.atomic.global.add.u.i32(p1 %in, i32 {}, i32 0, i32 2, i1 true)"


@pytest.mark.parametrize(
    "use",
    [
        "store i32 $(zext i1 $(icmp eq i32 %ticket, 5) to i32), p1 %out[i32, %me]",
        "br i1 $(icmp eq i32 %ticket, 5), label %wins, label %end\n"
        "wins:\nstore i32 1, p1 %out[i32, %me]\nbr label %end\nend:",
        "store i32 %me, p1 %out[i32, $(and i32 %ticket, 63)]",
        "%seen = load atomic i32, p1 %in monotonic, align 4\n"
        "store i32 $(sub i32 %seen, $(xor i32 %me, %id)), p1 %out[i32, %id]",
    ],
    ids=["value", "branch", "address", "later-load"],
)
def test_the_order_of_atomics_excuses_only_what_depends_on_it(use, verdict):
    def body(turn, step):
        return f"%me = xor i32 %id, {turn}\n%ticket = {ADD.format(step)}\n{use}"

    job = {"given": np.uint32([0]), "threads": 64, "group": 64}
    assert verdict(body(0, 1), body(37, 1), **job).startswith(
        "undetermined: the result depends on the order"
    )
    assert "buffer 1, byte 0 (u32): reference 64, device 192" in verdict(
        body(0, 1), body(0, 3), **job
    )
    assert verdict(body(0, 1), body(0, 3), **job).startswith("different")


def test_a_race_of_writes_leaves_only_its_bytes_open(verdict):
    def body(first, second):
        return f"store i32 {first}, p1 %out\nstore i32 {second}, p1 %out[i32, $(add i32 %id, 1)]"

    job = {"given": np.uint32([0]), "threads": 4}
    assert "data race" in verdict(body("%id", 1), body(9, 1), **job)
    assert verdict(body("%id", 1), body(9, 2), **job).startswith("different: 4 elements")
    assert "data race" in verdict(body("%id", "$(load i32, p1 %out)"), body(9, 9), **job)


@pytest.mark.parametrize(("partner", "words"), [(1, "different"), (32, "data race")])
def test_lockstep_is_no_race_within_a_simd_group(partner, words, verdict):
    body = f"""store i32 %id, p3 @shared[i32, %id]
      store i32 $(load i32, p3 @shared[i32, $(xor i32 %id, {partner})]), p1 %out[i32, %id]"""
    prelude = "@shared = internal addrspace(3) global [64 x i32] undef"
    assert words in verdict(body, "", np.uint32([0]), threads=64, group=64, prelude=prelude)


@pytest.mark.parametrize(
    ("count", "status"),
    [(50, "different"), (101, "undetermined"), (200, "undetermined"), (0, "undetermined")],
)
def test_a_loop_past_max_iterations_is_left_open(count, status, verdict):
    body = """entry:
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %loop]
      %next = add i32 %i, 1
      br i1 $(icmp eq i32 %next, $(load i32, p1 %in)), label %done, label %loop
    done:
      store i32 %next, p1 %out"""
    text = verdict(body, "", np.uint32([count]), "--max-iterations=100")
    assert text.startswith(status) and ("max-iterations" in text) == (status == "undetermined")


def test_a_copy_past_max_iterations_is_left_open(verdict):
    body = "call void @llvm.memset.p1.i32(p1 %out, i8 1, i32 $(load i32, p1 %in), i1 false)"
    assert "max-iterations" in verdict(body, "", np.uint32([101]), "--max-iterations=100")


def test_timeout_gives_up_on_the_driver(vulkan):
    """The process must end cleanly while the driver is still at work."""
    source = vulkan.file(synthetic.uber_shader(20))
    done = tools.run(tools.AIR_RUN, source, *synthetic.UBER_DRAW, "--timeout=0", status=1)
    assert "timed out" in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("type", ["i32", "float"])
def test_small_integers_are_no_denormals(type, verdict):
    given = np.uint32([1, 2, 3, 0, 0, 0])
    assert "different: 3 elements" in verdict(
        copying(type, 0), copying(type, 3), given, "--type=0=f32", threads=3
    )


def test_a_computed_denormal_may_be_zero(verdict):
    body = "store float $(fmul float $(load float, p1 %in), 0.5), p1 %out"
    assert verdict(body, "", np.float32([1e-39])).startswith("equal")


def test_a_mask_hides_nothing(verdict):
    given = np.float32([100, 200, *[-1e9] * 5, 0, 0, *[-1e9] * 5])
    assert "different: 2 elements" in verdict(
        copying("float", 0), copying("float", 7), given, threads=7
    )


def test_large_members_hide_no_small_one(verdict):
    def body(last):
        values = enumerate([1024.0, 2048.0, last])
        return "\n".join(f"store float {x}, p1 %out[float, {at}]" for at, x in values)

    assert "different: 1 element" in verdict(body(2**-7), body(0.0), np.uint32([0]))


def test_bright_texels_of_16_bits_are_compared(vulkan):
    def shader(level):
        return drawing.full_screen(drawing.output(f"splat (float {level})"))

    other = vulkan.folder / "other.mlir"
    tools.air_opt(vulkan.file(shader(0.875 + 2**-8)), "--entry=shade", "-o", other)
    flags, target = ("--check", f"--compiled={other}"), {"color0": "format=rgba16,size=2x2"}
    drawing.draw(vulkan, shader(0.875), *flags, textures=target, expect="different")


@pytest.mark.parametrize("format", ["rgba8", "rgba8_srgb", "rgba16f"])
def test_a_filter_is_as_exact_as_its_format(format, vulkan):
    def shader(error):
        texel = f"$(fadd <4 x float> {drawing.sample('%t', '%s')}, splat (float {error}))"
        inputs = air.texture("t", 0), air.sampler("s", 0)
        return drawing.full_screen(drawing.output(texel), *inputs)

    def status(*flags):
        data = "random:f16:256:0:0:1" if format == "rgba16f" else "random:u8:256"
        given = f"--texture=0=format={format},size=8x8,{data}", "--sampler=0=filter=linear"
        return drawing.draw(
            vulkan, shader(0.0), "--check", *given, *flags, size=29, expect=None
        ).status

    assert status() in ("equal", "undetermined")
    other = vulkan.folder / "other.mlir"
    tools.air_opt(vulkan.file(shader(2**-4)), "--entry=shade", "-o", other)
    assert status(f"--compiled={other}") == "different"


def test_vertices_between_subpixels(vulkan):
    load = """%position = load <4 x float>, p1 %in[<4 x float>, %id]
      %uv = load <2 x float>, p1 %in[<4 x float>, %id]"""
    outputs = [air.POSITION, air.varying("uv", "float2")]
    vertex = air.entry("vertex", "screen", load, [IN, air.builtin("id", "vertex_id")], outputs)
    body = "%color0_0 = shufflevector <2 x float> %uv, <2 x float> %uv, <4 x i32> zeroinitializer"
    source = air.module(vertex, air.entry("fragment", "shade", body, [drawing.UV], [air.color()]))
    corners = np.float32([[-0.913, -0.871, 0, 1], [0.937, -0.713, 0, 1], [0.111, 0.893, 0, 1]])
    result = drawing.draw(vulkan, source, "--check", size=32, buffers={"v1": corners}, expect=None)
    assert result.status in ("equal", "undetermined")
