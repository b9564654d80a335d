"""wgpu accepts rewritten modules, and they give the results of the originals under Vulkan."""

import re
from pathlib import Path

import numpy as np
import pytest

from harness import census, corpus, dispatches, glsl, tools, webgpu

SHADERS = Path(__file__).parent / "shaders"
WEBGPU = "--target=webgpu"
SIZE = 8
TARGET = f"format=rgba32f,size={SIZE}x{SIZE}"


def rewrite(source, output, *flags):
    return output, glsl.translate(source, output, WEBGPU, *flags)


@pytest.mark.parametrize("flags", ["-V", "-V -Os", "--target-env vulkan1.3 -g"])
@pytest.mark.parametrize("name", sorted(path.name for path in SHADERS.iterdir()))
def test_accepted(name, flags, tmp_path):
    module = glsl.build(SHADERS / name, tmp_path, *flags.split())
    output, _ = rewrite(module, tmp_path / "web.spv")
    assert webgpu.objection(output, name.endswith(".comp")) == ""


def test_sdl_modules_are_accepted(tmp_path):
    for module in corpus.sdl_spirv():
        output, reflection = rewrite(module, tmp_path / "web.spv")
        assert webgpu.objection(output, False) == ""
        places = [(b["set"], b["binding"]) for r in reflection["resources"] for b in r["bindings"]]
        assert len(set(places)) == len(places)


@pytest.mark.parametrize("package", ["sdl", "gfx"])
def test_graphics_from_air_is_accepted(package, tmp_path):
    for library in corpus.libraries(package):
        names = [name for name, stage in corpus.entries(library).items() if stage != "kernel"]
        for outcome in census.compile_entries(library, names, tmp_path, [WEBGPU]):
            assert webgpu.objection(outcome.file, False) == "", outcome.name


@pytest.mark.parametrize(
    ("flag", "name", "gone", "present"),
    [
        ("split-binding-arrays", "texture_array.frag", "OpTypeArray", "OpSwitch"),
        ("split-combined-samplers", "texture_array.frag", r"OpImage %", "combined_sampler"),
        (
            "split-depth-resources",
            "mixed_sampler.frag",
            r"OpFunctionParameter",
            "either_comparison",
        ),
        (
            "push-constants-to-uniform",
            "push_matrices.comp",
            "PushConstant",
            "%pushed DescriptorSet 1",
        ),
        ("expand-nan-inf-tests", "arithmetic.comp", "OpIsNan|OpIsInf", "OpUGreaterThan"),
        ("storage-cubes-to-arrays", "storage_cube.comp", " Cube ", "2D 0 1 0 2 R32f"),
        ("prune-unused-resources", "mixed_sampler.frag", "%unused|%ignored", "%sky"),
    ],
)
def test_each_pass_alone(flag, name, gone, present, tmp_path):
    module, output = glsl.build(SHADERS / name, tmp_path), tmp_path / "out.spv"
    tools.air_opt(module, f"--{flag}", "-o", output)
    tools.run("spirv-val", "--target-env", "vulkan1.2", output)
    text = tools.disassemble(output)
    assert not re.search(gone, text) and present in text


@pytest.mark.parametrize("type", ["float16_t", "float", "double"])
def test_nan_and_infinity_of_every_width(type, vulkan, tmp_path):
    dtype = {"float16_t": np.float16, "float": np.float32, "double": np.float64}[type]
    module = glsl.kernel(
        f"""#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer Values {{ {type} values[]; }};
        layout(binding = 1) buffer Kinds {{ uint kinds[]; }};
        void main() {{
          uint i = gl_WorkGroupID.x;
          kinds[i] = uint(isnan(values[i])) + 2 * uint(isinf(values[i]));
        }}""",
        tmp_path,
    )
    values = np.array([0, -1, np.finfo(dtype).max, np.inf, -np.inf, np.nan, -np.nan, np.inf], dtype)
    values.view(f"u{values.itemsize}")[-1] += 1
    buffers = {"0.0": values.view(np.uint8), "0.1": np.zeros(8, np.uint32)}
    kinds = vulkan.run(module, "--expand-nan-inf-tests", groups=8, buffers=buffers)["0.1"]
    np.testing.assert_array_equal(kinds, [0, 0, 0, 2, 2, 1, 1, 1])


def test_fetch_offsets_and_vector_constants(web, rng, tmp_path):
    module, layers = glsl.build(SHADERS / "offsets.comp", tmp_path), rng.random((2, 2, 2, 4), "f")
    buffers, samplers = {"0.1": np.ones(8, np.uint32)}, {"0.0": "mip=none"}
    job = web.Job(buffers, {"0.0": ("shape=2d_array", layers)}, samplers)
    job.dispatch(web.rewrite(module), (1,))
    results = job.read_buffer("0.1")
    np.testing.assert_array_equal(results[:4].view(np.float32), layers[1, 0, 1])
    assert results[4:6].tolist() == [11, 23]


def draw_both_ways(web, name, vulkan, folder, textures, samplers):
    """The pictures of the original under Vulkan, and of the rewritten module under WebGPU."""
    vertex, fragment = (glsl.build(SHADERS / each, folder) for each in ("quad.vert", name))
    flags = [f"--vertex-library={vertex}", "--vertices=4", "--primitive=triangle_strip"]
    flags += [f"--sampler={key}={properties}" for key, properties in samplers.items()]
    original = vulkan.run(fragment, *flags, textures={**textures, "color0": TARGET})
    stages = web.rewrite(vertex), web.rewrite(fragment)
    return original.textures["color0"], web.Job(textures=textures, samplers=samplers).draw(
        *stages, SIZE
    )


def test_dynamically_indexed_textures(web, vulkan, rng, recent_driver, tmp_path):
    def mipmapped():
        return ("", *(rng.integers(0, 256, (n, n, 4), np.uint8) for n in (8, 4, 2, 1)))

    textures = {key: mipmapped() for key in ("0.0.0", "0.0.1", "0.0.2", "0.1.0", "0.1.1")}
    samplers = {f"0.0.{n}": "mip=nearest,address=repeat" for n in range(3)}
    samplers |= {"0.2.0": "address=repeat", "0.2.1": "address=clamp_to_edge"}
    expected, actual = draw_both_ways(
        web, "texture_array.frag", vulkan, tmp_path, textures, samplers
    )
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_shadow_lookup(web, vulkan, rng, recent_driver, tmp_path):
    def depths():
        return ("format=depth32f", rng.random((SIZE, SIZE), np.float32))

    textures = {"0.0": depths(), "0.3.0": depths(), "0.3.1": depths()}
    samplers = {
        "0.1": "compare=less",
        "0.2": "mip=none",
        "0.3.0": "compare=less",
        "0.3.1": "compare=greater",
    }
    expected, actual = draw_both_ways(web, "shadow.frag", vulkan, tmp_path, textures, samplers)
    assert 0 < expected[..., 0].mean() < 1
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_integer_texture(web, vulkan, rng, tmp_path):
    textures = {"0.0": ("", *(rng.integers(0, 999, (n, n, 4), np.uint32) for n in (8, 4)))}
    expected, actual = draw_both_ways(
        web, "integers.frag", vulkan, tmp_path, textures, {"0.0": "mip=nearest"}
    )
    np.testing.assert_array_equal(actual, expected)


def test_storage_cube(web, vulkan, rng, recent_driver, tmp_path):
    module = glsl.build(SHADERS / "storage_cube.comp", tmp_path)
    textures = {
        "0.0": ("shape=cube_array", rng.random((12, 4, 4), np.float32)),
        "0.1": ("shape=cube", np.zeros((6, 4, 4, 4), np.float32)),
    }
    expected = vulkan.run(module, groups=(1, 1, 6), textures=textures).textures["0.1"]
    done = tools.run(tools.AIR_OPT, module, WEBGPU, "-o", tmp_path / "web.spv")
    assert "binding 0.1 is given the format rgba32f" in done.stderr
    job = web.Job(textures=textures)
    job.dispatch(web.rewrite(module), (1, 1, 6))
    np.testing.assert_array_equal(job.read_texture("0.1"), expected)


def test_push_constants_keep_their_bytes(web, vulkan, rng, tmp_path):
    module = glsl.build(SHADERS / "push_matrices.comp", tmp_path)
    pushed = rng.integers(1, 9, 32).astype(np.float32)
    pushed[:30].tofile(tmp_path / "pushed")
    buffers = {"0.0": np.zeros(16, np.float32)}
    flag = f"--push-constants={tmp_path}/pushed"
    expected = vulkan.run(module, flag, groups=1, buffers=buffers)["0.0"]
    rewritten = web.rewrite(module, "--push-constant-set=2")
    block = rewritten[1]["resources"][-1]
    assert (block["kind"], block["set"], block["size"]) == ("push_constants", 2, 112)
    assert block["members"][1]["row_major"] and rewritten[1]["push_constants"] == []
    job = web.Job(buffers={**buffers, "2.0": pushed})
    job.dispatch(rewritten, (1,))
    np.testing.assert_array_equal(job.read_buffer("0.0"), expected)


@pytest.mark.parametrize("name", ["arithmetic.comp", "buffer_matrices.comp"])
def test_spelled_out_instructions(web, name, vulkan, rng, tmp_path):
    module = glsl.build(SHADERS / name, tmp_path)
    values = (rng.standard_normal(256) * 100).round().astype(np.float32)
    if name == "arithmetic.comp":
        values[:4] = np.nan, np.inf, -np.inf, 0
    expected = vulkan.run(
        module, groups=64 if name == "arithmetic.comp" else 1, buffers={"0.0": values}
    )["0.0"]
    job = web.Job(buffers={"0.0": values})
    job.dispatch(web.rewrite(module), (64 if name == "arithmetic.comp" else 1,))
    np.testing.assert_array_equal(job.read_buffer("0.0"), expected)


def test_mlx_kernels_match_the_reference(cpu, rng, full, tmp_path):
    library = corpus.library("mlx")
    names = ["vv_Divideint32", "vv_Multiplyint64", "vv_RightShiftint8", "v_copyint16float16"]
    names += ["block_softmax_float32", *(corpus.mlx_sample()[::4] if full else [])]
    matched = []
    for kernel in census.compile_entries(library, names, tmp_path):
        case = dispatches.find(kernel, cpu, rng)
        if not case or len(case.buffers) > 8:
            continue
        flags = [f"--entry={kernel.name}", f"--group-size={','.join(map(str, case.size))}"]
        flags += [f"--constant={name}={value}" for name, value in case.constants.items()]
        stage = rewrite(library, tmp_path / "web.spv", *flags)
        if webgpu.objection(stage[0], True) and kernel.name not in names[:5]:
            continue
        padded = {f"0.{n}": np.pad(a, (0, -a.size % 4)) for n, a in case.buffers.items()}
        job = webgpu.Job(buffers=padded)
        job.dispatch(stage, case.groups)
        for resource in stage[1]["resources"]:
            if resource.get("written"):
                slot = resource["slot"]
                case.check(slot, job.read_buffer(f"0.{slot}")[: case.buffers[slot].size])
        matched.append(kernel.name)
    print(f"{len(matched)} of {len(names)} kernels run")
    assert matched[:5] == names[:5]


def test_sdl_blit_from_air(rng, tmp_path):
    library = next(each for each in corpus.libraries("sdl") if "BlitFrom2D" in corpus.entries(each))
    vertex = glsl.build(SHADERS / "quad.vert", tmp_path)
    stages = (
        rewrite(vertex, tmp_path / "vertex.spv"),
        rewrite(library, tmp_path / "fragment.spv", "--entry=BlitFrom2D"),
    )
    image = rng.integers(0, 256, (SIZE, SIZE, 4), np.uint8)
    job = webgpu.Job(
        {"1.0": np.float32([0, 0, 1, 1, 0, 0, 0, 0])}, {"1.32": image}, {"1.160": "mip=none"}
    )
    np.testing.assert_allclose(job.draw(*stages, SIZE)[::-1], image / 255, atol=1e-6)


def test_two_stages_share_a_layout(tmp_path):
    def places(reflection):
        return {
            (resource["name"], binding.get("element"), binding["kind"]): (
                binding["set"],
                binding["binding"],
            )
            for resource in reflection["resources"]
            for binding in resource["bindings"]
        }

    _, vertex = rewrite(glsl.build(SHADERS / "displaced.vert", tmp_path), tmp_path / "vertex.spv")
    module = glsl.build(SHADERS / "texture_array.frag", tmp_path)
    _, fragment = rewrite(module, tmp_path / "fragment.spv", f"--shared-layout={vertex['layout']}")
    first, second = places(vertex), places(fragment)
    shared = first.keys() & second.keys()
    assert len(shared) == 2 and all(first[key] == second[key] for key in shared)
    assert len(set((first | second).values())) == len(first | second)


@pytest.mark.parametrize(
    ("declaration", "statement", "message"),
    [
        (
            "uniform sampler2DMSArray t;",
            "f = texelFetch(t, ivec3(0), 0).x;",
            "no multisample array",
        ),
        (
            "uniform sampler2D t; layout(binding = 1, r32f) uniform image2D u;",
            "f = texelFetch(t, ivec2(0), 0).x + imageLoad(u, ivec2(0)).x;",
            "two kinds of resource on one binding",
        ),
        (
            "uniform sampler2D t[];",
            "f = textureLod(t[int(f)], vec2(0), 0).x;",
            "no unbounded arrays",
        ),
        ("uniform sampler2DShadow t;", "f = textureLod(t, vec3(0), f);", "comparison at a level"),
        ("uniform U { double d; };", "f = float(d);", "lacks the capability Float64"),
    ],
)
def test_refused_by_name(declaration, statement, message, tmp_path):
    text = f"""#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) buffer F {{ float f; }};
        layout(binding = 1) {declaration}
        void main() {{ {statement} }}"""
    assert message in tools.refusal(glsl.kernel(text, tmp_path), WEBGPU, "-o", tmp_path / "a.spv")
