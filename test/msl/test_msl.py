"""MSL keeps the original's interface, takes a port's options, and has none of the known faults."""

import re
from pathlib import Path

import numpy as np
import pytest

from harness import air, glsl, metal, tools
from harness.drawing import texel

SHADERS = Path(__file__).parents[1] / "spirv/shaders"
OUT = air.buffer("out", 3)


def from_air(text, *flags):
    return tools.air_opt("-", "--emit=msl", *flags, stdin=text)


def run(msl, folder, buffers, threads=1, constants=None):
    return metal.Kernels([(msl, constants or {})], folder).run(0, buffers, [1], [threads])


def test_name_slots_constants_and_builtins(tmp_path):
    body = """
      %scale = fptoui float $(fpext half $(load half, p2 @scale) to float) to i32
      %sum = add i32 $(mul i32 %scale, %size), $(load i32, p2 %offset)
      store i32 %sum, p1 %out[i32, %id]"""
    offset = air.buffer("offset", 7, space=2, reference=True)
    size = air.builtin("size", "threads_per_grid")
    text = air.kernel(
        body, OUT, offset, air.THREAD, size, name="fill", constants=[("scale", "half")]
    )
    msl = from_air(text)
    assert "constant half scale [[function_constant(0)]];" in msl
    assert "kernel void fill(" in msl and "[[threads_per_grid]]" in msl
    assert "device uint* out [[buffer(3)]]" in msl
    assert "constant uint& offset [[buffer(7)]]" in msl
    results = run(msl, tmp_path, {3: np.zeros(4, np.uint32), 7: np.uint32([5])}, 4, {"scale": 3})
    np.testing.assert_array_equal(results[3], [17] * 4)


def test_threadgroup_buffer_stays_an_argument(tmp_path):
    body = """
      store i32 %id, p3 %scratch[i32, %id]
      call void @air.wg.barrier(i32 2, i32 1)
      store i32 $(load i32, p3 %scratch[i32, 1]), p1 %out[i32, %id]"""
    output = tmp_path / "shared.metal"
    output.write_text(
        from_air(air.kernel(body, OUT, air.buffer("scratch", 2, space=3), air.THREAD))
    )
    assert "threadgroup uint* scratch [[threadgroup(2)]]" in output.read_text()
    assert "SPIRV_CROSS_CONSTANT_ID" not in output.read_text()
    metal.check_syntax([output], tmp_path)


@pytest.mark.parametrize("name", ["select", "float4", "new", "a.b", "x" * 500])
def test_awkward_names(name, tmp_path):
    body = f"store i32 7, p1 %{name}[i32, %id]"
    output = tmp_path / "named.metal"
    output.write_text(from_air(air.kernel(body, air.buffer(name, 0), air.THREAD, name=name)))
    escaped = name.replace(".", "\\056")
    assert f'host_name("{escaped}")' in output.read_text() or f"void {name}(" in output.read_text()
    metal.check_syntax([output], tmp_path)


@pytest.mark.parametrize("flag", ["--msl-version=2.1", "--disable-feature=int64"])
def test_without_64_bit_integers(flag, tmp_path):
    body = "store i32 $(mul i32 %id, 2), p1 %out[i32, %id]"
    msl = tools.air_opt(
        "--emit=msl", flag, stdin=air.kernel(body, air.buffer("out", 0), air.THREAD)
    )
    assert "long" not in msl
    assert run(msl, tmp_path, {0: np.zeros(3, np.uint32)}, 3)[0].tolist() == [0, 2, 4]


@pytest.mark.parametrize("version", ["2.3", "3.0"])
def test_float_atomic_add(version, tmp_path):
    text = """#extension GL_EXT_shader_atomic_float : require
        layout(binding = 0) buffer Sum { float sum; float last; };
        void main() { last = atomicAdd(sum, 1.5); }"""
    msl = tools.air_opt(glsl.kernel(text, tmp_path), "--emit=msl", f"--msl-version={version}")
    assert ("atomic_float" in msl) == (version == "3.0")
    np.testing.assert_array_equal(run(msl, tmp_path, {0: np.float32([1, 0])}, 3)[0], [5.5, 4])


def test_load_stays_before_a_store_through_another_binding(tmp_path):
    text = """layout(binding = 0) restrict buffer A { uint a; };
        layout(binding = 1) buffer B { uint b[2]; };
        void main() { uint old = a; atomicAdd(b[0], 1); b[1] = old; }"""
    msl = tools.air_opt(glsl.kernel(text, tmp_path, optimize=True), "--emit=msl")
    assert re.search(r"= \w+\.a;.*atomic_fetch_add", msl, re.DOTALL)


def test_insert_leaves_a_loop_carried_vector_alone(tmp_path):
    text = """layout(binding = 0) buffer A { vec4 v; vec4 sum; };
        void main() {
          vec4 start = v * 2, total = vec4(0);
          for (int i = 0; i < int(v.w); i++) {
            vec4 changed = start;
            if (i == 0) changed.x = 100; else changed.y = 50;
            total += changed;
          }
          sum = total;
        }"""
    msl = tools.air_opt(glsl.kernel(text, tmp_path, optimize=True), "--emit=msl")
    result = run(msl, tmp_path, {0: np.float32([1, 2, 3, 2, 0, 0, 0, 0])})[0]
    np.testing.assert_array_equal(result[4:], [102, 54, 12, 8])


def test_minimum_is_not_fast(tmp_path):
    text = (
        "layout(binding = 0) buffer A { float a, b; }; void main() { a = clamp(min(a, b), 0, b); }"
    )
    assert "fast::" not in tools.air_opt(glsl.kernel(text, tmp_path), "--emit=msl")


def test_vector_at_a_word_aligned_address(tmp_path):
    msl = tools.air_opt(Path(__file__).parent / "word_aligned.mlir", "--emit=msl")
    words = np.arange(12, dtype=np.uint32)
    run(msl, tmp_path, {0: np.uint64([words.ctypes.data + 4, words.ctypes.data + 28])})
    np.testing.assert_array_equal(words[7:11], [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("layers.geom", "stage Geometry"),
        ("camera.rgen", "stage RayGeneration"),
        ("triangle.mesh", "stage Mesh"),
    ],
)
def test_stages_that_metal_lacks(name, reason, tmp_path):
    assert reason in tools.refusal(glsl.build(SHADERS / name, tmp_path), "--emit=msl")


def test_64_bit_atomics_are_refused(tmp_path):
    text = """#extension GL_EXT_shader_atomic_int64 : require
        #extension GL_ARB_gpu_shader_int64 : require
        layout(binding = 0) buffer A { uint64_t a; }; void main() { atomicAdd(a, 1ul); }"""
    assert "64-bit atomics" in tools.refusal(glsl.kernel(text, tmp_path), "--emit=msl")


@pytest.mark.parametrize(
    "name",
    [
        "control_flow.comp",
        "subgroups.comp",
        "varyings.vert",
        "textures.frag",
        "patch.tesc",
        "patch.tese",
        "buffer_references.comp",
        "ray_query.comp",
        "oddities.spvasm",
    ],
)
def test_gives_msl_where_spirv_cross_does(name, tmp_path):
    module = glsl.build(SHADERS / name, tmp_path)
    theirs = tools.run("spirv-cross", "--msl", "--msl-version", "20300", module, status=None)
    ours = tools.run(tools.AIR_OPT, module, "--emit=msl", status=None)
    assert ours.returncode == theirs.returncode
    attributes = re.compile(r"\[\[.*?\]\]")
    assert sorted(attributes.findall(ours.stdout)) == sorted(attributes.findall(theirs.stdout))


PORTED = """#version 450
layout(location = 0) out vec2 color;
layout(set = 0, binding = 1) uniform sampler2D image;
layout(set = 0, binding = 2) uniform samplerBuffer texels;
layout(set = 1, binding = 0) uniform Tint { vec2 tint; };
layout(push_constant) uniform Pushed { vec2 at; };
void main() { color = texture(image, at).xy * tint + texelFetch(texels, 0).xy; }
"""


def port(folder, *flags):
    (folder / "ported.frag").write_text(PORTED)
    output = folder / "ported.metal"
    reflection = glsl.translate(glsl.build(folder / "ported.frag", folder), output, *flags)
    return output.read_text(), reflection, {r["name"]: r for r in reflection["resources"]}


def test_binding_map(tmp_path):
    flags = ["--msl-binding=0.1=5,2", "--msl-binding=push=9"]
    msl, reflection, resources = port(tmp_path, *flags)
    assert "image [[texture(5)]]" in msl and "[[sampler(2)]]" in msl and "[[buffer(9)]]" in msl
    assert (resources["image"]["slot"], resources["image"]["sampler_slot"]) == (5, 2)
    assert (resources["texels"]["slot"], resources["Tint"]["slot"]) == (6, 10)
    assert (reflection["push_constant_slot"], reflection["entry_point"]) == (9, "main0")


def test_argument_buffers(tmp_path):
    flags = ["--msl-argument-buffers", "--msl-binding=0.1=4", "--msl-binding=1=6"]
    msl, _, resources = port(tmp_path, *flags)
    assert "image [[id(4)]]" in msl and "spvDescriptorSet1 [[buffer(6)]]" in msl
    assert resources["Tint"]["argument_buffer"] == 6
    assert (
        len(
            {
                resources["image"]["slot"],
                resources["image"]["sampler_slot"],
                resources["texels"]["slot"],
            }
        )
        == 3
    )


def test_platform_options(tmp_path):
    plain, reflection, _ = port(tmp_path)
    assert reflection["msl_version"] == "2.3"
    assert "texture_buffer" not in plain and "float2 color" in plain
    flags = ["--msl-ios", "--msl-native-texture-buffers", "--msl-pad-fragment-outputs"]
    msl, _, _ = port(tmp_path, *flags)
    assert "texture_buffer<float>" in msl and "float4 color" in msl
    assert "--msl-version" in tools.refusal(
        tmp_path / "ported.frag.spv", "--emit=msl", "--msl-version=x"
    )


def test_64_bit_function_constant():
    body = "store i64 $(load i64, p2 @seed), p1 %out"
    msl = from_air(air.kernel(body, OUT, constants=[("seed", "long")]))
    assert "constant long seed [[function_constant(0)]];" in msl


def test_simd_operation_is_not_moved_into_a_select():
    total = "$(call i32 @air.simd_sum.u.i32(i32 %id))"
    body = f"store i32 $(select i1 $(icmp eq i32 %id, 0), i32 {total}, i32 7), p1 %out[i32, %id]"
    assert re.search(r"uint \w+ = simd_sum\(", from_air(air.kernel(body, OUT, air.THREAD)))


def test_texture_read_and_fences_stay_in_place():
    place = "p1 %image, <2 x i32> zeroinitializer"
    old = texel("read_texture_2d.v4f32", place, "i32 0, i32 3")
    body = f"""
      %old = bitcast <4 x float> {old} to <4 x float>
      call void @air.write_texture_2d.v4f32({place}, <4 x float> zeroinitializer, i32 0, i32 3)
      call void @air.fence_texture_2d(p1 %image)
      call void @air.atomic.fence(i32 1, i32 5, i32 2)
      store <4 x float> %old, p1 %out"""
    msl = from_air(air.kernel(body, OUT, air.texture("image", 0, access="read_write")))
    assert re.findall(r"image\.(\w+)\(|(_fence|_barrier)\(", msl) == [
        ("read", ""),
        ("write", ""),
        ("fence", ""),
        ("", "_fence"),
    ]


def test_ordered_inequality_and_narrow_product(tmp_path):
    body = """
      %differs = fcmp one float $(load float, p1 %out[float, %id]), 1.0
      %narrow = trunc i32 $(xor i32 %id, -1) to i16
      %square = zext i16 $(mul i16 %narrow, %narrow) to i32
      store i32 $(select i1 %differs, i32 %square, i32 0), p1 %out[i32, %id]"""
    msl = from_air(air.kernel(body, OUT, air.THREAD))
    assert re.search(r"ushort\(uint\(\w+\) \* uint\(\w+\)\)", msl)
    values = np.float32([np.nan, 1, 2]).view(np.uint32)
    assert run(msl, tmp_path, {3: values}, 3)[3].tolist() == [0, 0, 9]


def test_volatile_accesses_stay_volatile(tmp_path):
    body = """
      store volatile i32 $(load volatile i32, p1 %flag), p3 @board
      store i32 $(load volatile i32, p3 @board), p1 %out"""
    board = "@board = internal addrspace(3) global i32 undef"
    msl = from_air(air.kernel(body, OUT, air.buffer("flag", 0), prelude=board))
    assert msl.count("(volatile device uint*)") == 1 and msl.count("(volatile threadgroup") == 2
    assert run(msl, tmp_path, {0: np.uint32([7]), 3: np.uint32([0])})[3] == 7


ADDRESSES = """#extension GL_EXT_buffer_reference : require
    #extension GL_ARB_gpu_shader_int64 : require
    layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
"""


@pytest.mark.parametrize(
    "text",
    [
        "layout(binding = 0) buffer A { uint64_t a; }; "
        "void main() { atomicAdd(Words(a + 4).words[0], 7); }",
        "layout(push_constant) uniform A { Words a; }; void main() { atomicAdd(a.words[1], 7); }",
        """struct Span { Words starts[1]; uint value; };
        layout(binding = 0) buffer A { Span span; };
        void main() { Span copy = span; copy.starts[0].words[1] += copy.value; }""",
    ],
)
def test_device_addresses(text, tmp_path):
    output = tmp_path / "addresses.metal"
    tools.air_opt(glsl.kernel(ADDRESSES + text, tmp_path), "-o", output)
    metal.check_syntax([output], tmp_path)
    words = np.uint32([1, 2])
    run(output.read_text(), tmp_path, {0: np.uint64([words.ctypes.data, 7])})
    assert words.tolist() == [1, 9]


def test_fused_load_of_a_volatile_buffer(tmp_path):
    text = """layout(binding = 0) coherent buffer A { uint a[]; };
        void main() { uint i = 4 * gl_GlobalInvocationID.x;
                      a[4] = a[i] + a[i + 1] + a[i + 2] + a[i + 3]; }"""
    output = tmp_path / "fused.metal"
    tools.air_opt(glsl.kernel(text, tmp_path, optimize=True), "--fuse-wide-loads", "-o", output)
    metal.check_syntax([output], tmp_path)
    assert run(output.read_text(), tmp_path, {0: np.uint32([1, 2, 3, 4, 0])})[0][4] == 10


def test_atomics_on_images(tmp_path):
    text = """layout(binding = 0, r32ui) uniform uimage2D{} counts;
        layout(binding = 1) buffer A {{ uint a; }};
        void main() {{ a = imageAtomicAdd(counts, ivec{}(0), 5u); }}"""
    flags = "--emit=msl", "--msl-binding=0.0=0", "--msl-binding=0.1=0"
    msl = tools.air_opt(glsl.kernel(text.format("", 2), tmp_path), *flags)
    assert sorted(re.findall(r"buffer\((\d+)\)", msl)) == ["0", "1"]
    assert "no layers" in tools.refusal(glsl.kernel(text.format("Array", 3), tmp_path), *flags)


def test_a_loop_carries_a_long_vector(tmp_path):
    body = """start:
      %first = load <8 x i32>, p1 %out
      br label %loop
    loop:
      %all = phi <8 x i32> [ %first, %start ], [ %twice, %loop ]
      %twice = add <8 x i32> %all, %all
      br i1 $(icmp ult i32 $(extractelement <8 x i32> %twice, i32 0), 8), label %loop, label %done
    done:
      store <8 x i32> %twice, p1 %out"""
    values = np.arange(1, 9, dtype=np.uint32)
    assert (run(from_air(air.kernel(body, OUT)), tmp_path, {3: values})[3] == 8 * values).all()
