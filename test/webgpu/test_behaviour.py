"""What WebGPU lacks or wgpu misreads still gives Vulkan's results."""

import random

import numpy as np
import pytest

from harness import air, glsl, tools, webgpu

WEBGPU = "--target=webgpu"
DATA = "layout(binding = 0) buffer Data { uint data[]; };"


def rewrite(source, *flags):
    output = source.with_name(source.name + ".web.spv")
    return output, glsl.translate(source, output, WEBGPU, *flags)


def random_switch(rng, selector, depth):
    labels = [f"case {n}:" for n in rng.sample(range(-2, 6), 5)] + ["default:"] * rng.randrange(2)
    rng.shuffle(labels)
    text = ""
    for label in labels:
        step = f"r = r * 3 + {rng.randrange(1, 99)};"
        bodies = ["", step, step, step + "break;", "break;", f"if ((r & 1) == 1) break; {step}"]
        bodies += [
            f"if (r % 3 == 0) continue; {step}",
            f"do {{ {step} }} while (r % 4 == 1 && r < 999);",
        ]
        if depth:
            bodies.append(random_switch(rng, "int(r % 7)", depth - 1))
        text += f"{label} {rng.choice(bodies)}\n"
    return f"switch ({selector}) {{\n{text} r += 1; }}"


@pytest.mark.parametrize("optimize", [False, True])
def test_switches(web, optimize, vulkan, full, tmp_path):
    for seed in range(12 if full else 2):
        rng = random.Random(seed)
        switches = "\n".join(random_switch(rng, "int(id % 9) - 2 + i", 1) for _ in range(4))
        source = f"""layout(local_size_x = 36) in; {DATA}
        void main() {{
          uint id = gl_LocalInvocationIndex, r = data[id];
          for (int i = 0; i < 2; ++i) {{ {switches} }}
          data[id] = r;
        }}"""
        module, values = glsl.kernel(source, tmp_path, optimize), np.arange(36, dtype=np.uint32)
        expected = vulkan.run(module, groups=1, buffers={"0.0": values})["0.0"]
        np.testing.assert_array_equal(web.dispatch(module, values), expected, f"seed {seed}")


def test_pointer_made_in_a_loop(web, tmp_path):
    source = f"""{DATA}
    void main() {{
      uint at = 0;
      while (data[at] != 0) ++at;
      data[at] = 99;
    }}"""
    module = glsl.kernel(source, tmp_path, optimize=True)
    assert web.dispatch(module, np.uint32([3, 4, 0, 0])).tolist() == [3, 4, 99, 0]


def test_modulo_of_large_numbers(web, tmp_path):
    source = f"""{DATA}
    void main() {{
      uint at = 2 * gl_WorkGroupID.x;
      data[at] = int(data[at]) % int(data[at + 1]);
    }}"""
    pairs = np.int32([[2**31 - 2, 7], [123456789, 1000], [-7, 3], [7, -3], [-6, 3]])
    result = web.dispatch(glsl.kernel(source, tmp_path), pairs.ravel(), len(pairs))
    np.testing.assert_array_equal(result[::2], pairs[:, 0] % pairs[:, 1])


#: Eighths of the texture's width, on both sides of it.
PLACES = np.arange(-19, 27, 2) / 8
LEVELS = [np.arange(n * n * 4, dtype=np.uint32).reshape(n, n, 4) + 100 * n for n in (4, 2)]


def wrapped(mode, level):
    """The texels on the diagonal."""
    size = len(LEVELS[level])
    at = np.floor(PLACES * size).astype(int)
    at = [at.clip(0, size - 1), at % size, np.minimum(at % (2 * size), ~at % (2 * size))][mode]
    return LEVELS[level][at, at].ravel()


@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize("mode", range(3))
def test_integer_texture_with_a_bound_sampler(web, mode, level, tmp_path):
    source = f"""layout(binding = 0) buffer Data {{ uvec4 data[]; }};
    layout(binding = 1) uniform usampler2D numbers;
    void main() {{
      uint id = gl_WorkGroupID.x;
      data[id] = textureLod(numbers, vec2((2.0 * id - 19) / 8), {level});
    }}"""
    stage = web.rewrite(glsl.kernel(source, tmp_path))
    constants = {}
    # The first level needs nothing of the host but the sampler.
    if level:
        (state,) = next(each["states"] for each in stage[1]["resources"] if each["binding"] == 1)
        constants[str(state["spec_id"])] = mode | mode << 2 | 255 << 16
    address = ["clamp_to_edge", "repeat", "mirror_repeat"][mode]
    job = web.Job(
        {"0.0": np.zeros(4 * PLACES.size, np.uint32)},
        {"0.1": ("", *LEVELS)},
        {"0.1": f"mip=nearest,address={address}"},
        constants=constants,
    )
    job.dispatch(stage, (PLACES.size,))
    np.testing.assert_array_equal(job.read_buffer("0.0"), wrapped(mode, level))


def sample_through(address, has_levels, folder):
    """A kernel that samples level 1 with a constexpr sampler."""
    state = 0x007BFF0000080000 | address * 0o111 | has_levels << 13
    body = """
      %u = call float @air.convert.f.f32.u.i32(i32 %id)
      %at = fadd float $(fmul float %u, 0.25), -2.375
      %x = insertelement <2 x float> poison, float %at, i32 0
      %xy = insertelement <2 x float> %x, float %at, i32 1
      %both = call { <4 x i32>, i8 } @air.sample_texture_2d.u.v4i32(p1 %numbers, p2 @fixed, \
        <2 x float> %xy, i1 true, <2 x i32> zeroinitializer, i1 true, float 1.0, float 0.0, i32 0)
      store <4 x i32> $(extractvalue { <4 x i32>, i8 } %both, 0), p1 %out[<4 x i32>, %id]"""
    arguments = air.buffer("out", 0), air.texture("numbers", 0, texel="uint"), air.THREAD
    (source := folder / "sample.ll").write_text(
        air.kernel(body, *arguments, prelude=air.constexpr_sampler("fixed", state))
    )
    return source


@pytest.mark.parametrize(("mode", "has_levels"), [(0, True), (1, True), (2, True), (2, False)])
def test_integer_texture_with_a_constexpr_sampler(web, mode, has_levels, tmp_path):
    job = web.Job({"0.0": np.zeros(4 * PLACES.size, np.uint32)}, {"0.32": ("", *LEVELS)})
    stage = web.rewrite(sample_through(mode + 1, has_levels, tmp_path), "--group-size=1")
    job.dispatch(stage, (PLACES.size,))
    np.testing.assert_array_equal(job.read_buffer("0.0"), wrapped(mode, int(has_levels)))


def test_integer_texture_with_a_border(web, tmp_path):
    job = web.Job({"0.0": np.ones(4 * PLACES.size, np.uint32)}, {"0.32": ("", *LEVELS)})
    job.dispatch(web.rewrite(sample_through(0, True, tmp_path), "--group-size=1"), (PLACES.size,))
    inside = ((PLACES > 0) & (PLACES < 1)).repeat(4)
    np.testing.assert_array_equal(job.read_buffer("0.0"), wrapped(0, 1) * inside)


@pytest.mark.parametrize(("output", "key"), [("Layer", "layer"), ("ViewportIndex", "viewport")])
def test_primitive_is_drawn_only_to_its_own(output, key, tmp_path):
    (vertex := tmp_path / "a.vert").write_text(f"""#version 450
    #extension GL_ARB_shader_viewport_layer_array : require
    void main() {{
      gl_Position = vec4(2 * ivec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) - 1, 0, 1);
      gl_{output} = 2;
    }}""")
    (fragment := tmp_path / "a.frag").write_text(
        "#version 450\nlayout(location = 0) out vec4 color;\nvoid main() { color = vec4(1); }"
    )
    stages = [rewrite(glsl.build(each, tmp_path)) for each in (vertex, fragment)]
    again = glsl.build(vertex, tmp_path), WEBGPU, "-o", tmp_path / "again.spv"
    assert f"{key}_spec_id" in tools.run(tools.AIR_OPT, *again).stderr

    class Drawing(webgpu.Job):
        def _program(self, stage):
            return super()._program(stage) | ({} if stage is stages[0] else {"constants": {}})

    assert Drawing().draw(*stages, 2).max() == 0
    chosen = {str(stages[0][1][f"{key}_spec_id"]): 2}
    assert Drawing(constants=chosen).draw(*stages, 2).min() == 1


@pytest.mark.parametrize("qualifier", ["coherent", "volatile"])
def test_shared_buffer_is_accessed_atomically(web, qualifier, tmp_path):
    source = f"""layout(binding = 0) {qualifier} buffer Data {{ vec2 pair; int count, seen; }};
    void main() {{
      pair = pair.yx;
      seen = atomicAdd(count, -5) + count;
    }}"""
    module = glsl.kernel(source, tmp_path)
    assert web.dispatch(module, np.int32([1, 2, 3, 4])).tolist() == [2, 1, -2, 1]
    text = tools.disassemble(rewrite(module)[0])
    assert text.count("OpAtomicLoad") == 3 and text.count("OpAtomicStore") == 3


def test_fence_between_workgroups_is_refused(tmp_path):
    source = """layout(binding = 0) coherent buffer Data { uint done, total, parts[]; };
    void main() {
      parts[gl_WorkGroupID.x] = 1;
      memoryBarrierBuffer();
      if (atomicAdd(done, 1) == 1) total = parts[0] + parts[1];
    }"""
    message = tools.refusal(glsl.kernel(source, tmp_path), WEBGPU, "--emit=spirv")
    assert "no fence between workgroups" in message


def test_signed_minimum_in_a_coherent_buffer(web, tmp_path):
    source = """layout(binding = 0) coherent buffer Data { int a[]; };
    void main() { atomicMin(a[0], -1); a[1] = a[2]; }"""
    assert web.dispatch(glsl.kernel(source, tmp_path), np.int32([5, 6, -7])).tolist() == [
        -1,
        -7,
        -7,
    ]


def test_bit_counts_of_unsigned_numbers(web, tmp_path):
    source = f"""{DATA}
    void main() {{
      data[0] = findLSB(data[0]) + 1;
      data[1] = bitCount(data[1]) * int(data[1]);
    }}"""
    assert web.dispatch(glsl.kernel(source, tmp_path), np.uint32([8, 7])).tolist() == [4, 21]


def test_what_is_computed_of_a_constant_follows_it(web, tmp_path):
    source = """layout(binding = 0) buffer Data { uint data[]; };
    layout(constant_id = 3) const int count = 1;
    const int twice = 2 * count + 1;
    void main() { for (uint i = 0; i < count; ++i) data[i] = twice; }"""
    job = web.Job({"0.0": np.zeros(4, np.uint32)}, constants={3: 3})
    job.dispatch(web.rewrite(glsl.kernel(source, tmp_path)), (1,))
    assert job.read_buffer("0.0").tolist() == [7, 7, 7, 0]


def test_a_constant_may_guard_what_it_would_break(web, tmp_path):
    source = """layout(binding = 0) buffer Data { uint data[]; };
    layout(constant_id = 0) const int n = 0;
    void main() { if (n > 0) data[n - 1] = 64 / n + uint(8.0 / n); data[1] = 9; }"""
    job = web.Job({"0.0": np.zeros(2, np.uint32)})
    job.dispatch(web.rewrite(glsl.kernel(source, tmp_path)), (1,))
    assert job.read_buffer("0.0").tolist() == [0, 9]
