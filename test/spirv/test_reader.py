"""A module that is read and written again validates, and keeps its interface, names and results."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from harness import census, corpus, glsl, tools

SHADERS = Path(__file__).parent / "shaders"
NAMES = sorted(path.name for path in SHADERS.iterdir())
RUNNABLE = ["control_flow.comp", "matrices.comp", "spec_constants.comp"]
RUNNABLE += ["subgroups.comp", "wide_and_narrow.comp"]


def declarations(module):
    """The capabilities, modes, names and decorations, without the numbers of their ids."""
    text = tools.run("spirv-dis", "--raw-id", "--no-indent", module).stdout
    kept = r"^Op(?:Capability|Extension|MemoryModel|ExecutionMode|(?:Member)?(?:Name|Decorate)).*"
    return {re.sub(r"%\d+", "%", line) for line in re.findall(kept, text, re.MULTILINE)}


def check_round_trip(module, folder):
    again, text = folder / "again.spv", folder / "text.mlir"
    reflection = glsl.translate(module, again)
    for validator in tools.VALIDATORS:
        tools.run(validator, "--scalar-block-layout", again)
    assert declarations(again) == declarations(module)
    assert glsl.translate(again, folder / "third.spv") == reflection
    tools.air_opt(module, "-o", text)
    tools.air_opt(text, "-o", folder / "continued.spv")
    assert (folder / "continued.spv").read_bytes() == again.read_bytes()


@pytest.mark.parametrize("optimize", [False, True], ids=["plain", "optimized"])
@pytest.mark.parametrize("name", NAMES)
def test_round_trip(name, optimize, tmp_path):
    check_round_trip(glsl.build(SHADERS / name, tmp_path, optimize=optimize), tmp_path)


@pytest.mark.parametrize("name", ["matrices.comp", "textures.frag", "patch.tesc"])
@pytest.mark.parametrize("flags", ["-V -g", "--target-env vulkan1.3 -gVS"])
def test_debug_information(name, flags, tmp_path):
    module = glsl.build(SHADERS / name, tmp_path, *flags.split())
    tools.air_opt(module, "-o", tmp_path / "again.spv")
    assert declarations(tmp_path / "again.spv") == declarations(module)
    before, after = (tools.disassemble(each) for each in (module, tmp_path / "again.spv"))
    assert after.count("DebugDeclare") == before.count("DebugDeclare")


def test_null_initializer_and_debug_type_of_a_specialized_length(tmp_path):
    source = tmp_path / "cleared.comp"
    source.write_text("""#version 460
        #extension GL_EXT_null_initializer : require
        layout(constant_id = 0) const int length = 3;
        layout(binding = 0) buffer Out { uint result; };
        shared uint cleared = {};
        shared uint row[length];
        void main() { result = cleared + row[1]; }""")
    module = glsl.build(source, tmp_path, "--target-env", "vulkan1.3", "-gV")
    tools.air_opt(module, "-o", tmp_path / "again.spv")
    text = tools.disassemble(tmp_path / "again.spv")
    initializer = re.search(r"%cleared = OpVariable \S+ Workgroup (\S+)", text)[1]
    assert f"{initializer} = OpConstantNull" in text


def test_sdl_modules(tmp_path):
    modules = corpus.sdl_spirv()
    assert len(modules) == 13
    for module in modules:
        check_round_trip(module, tmp_path)
        assert re.search(r"^(vertex|fragment) ", tools.air_opt(module, "--emit=msl"), re.MULTILINE)


@pytest.mark.parametrize("name", ["Textures", "Textures_YUV", "Advanced", "Advanced_YUV"])
def test_sdl_draws_the_same(name, vulkan, rng, tmp_path):
    modules = {module.stem: module for module in corpus.sdl_spirv()}
    originals = [modules["VULKAN_VertexShader"], modules[f"VULKAN_PixelShader_{name}"]]
    rewritten = [tmp_path / "vertex.spv", tmp_path / "fragment.spv"]
    for original, output in zip(originals, rewritten, strict=True):
        glsl.translate(original, output)
    corners = np.float32(
        [[2 * u - 1, 2 * v - 1, 0, u, v, 1, 0.5, 1, 1] for v in (0, 1) for u in (0, 1)]
    )
    np.tile(np.eye(4, dtype=np.float32), (2, 1)).tofile(tmp_path / "matrices")
    image = rng.integers(1, 256, (8, 8, 4), np.uint8)

    def draw(vertex, fragment):
        return vulkan.run(
            fragment,
            f"--reflection={tmp_path}/fragment.json",
            *(f"--vertex-library={vertex}", f"--vertex-reflection={tmp_path}/vertex.json"),
            *("--vertices=4", "--primitive=triangle_strip", "--sampler=0.1", "--sampler=0.2"),
            *("--attribute=0=0:float3:0:36", "--attribute=1=0:float2:12:36"),
            *("--attribute=2=0:float4:20:36", f"--push-constants={tmp_path}/matrices"),
            buffers={
                "v0": corners,
                "0.0": np.float32([0, 1, 1, 0.75, 1 / 8, 1 / 8, 8, 8, 0, 0, 0, 100]),
            },
            textures={"0.1": image, "0.2": image, "color0": "format=rgba8,size=8x8"},
        ).textures["color0"]

    before = draw(*originals)
    assert len(np.unique(before)) > 50
    np.testing.assert_array_equal(draw(*rewritten), before)


def run(vulkan, module, reflection, values):
    table = np.arange(64, dtype=np.float32) / 4
    flags = [f"--reflection={reflection}"]
    return vulkan.run(module, *flags, groups=1, buffers={"0.0": values, "0.1": table})["0.0"]


@pytest.mark.parametrize("passes", ["", "--canonicalize --cse --guard-division"])
@pytest.mark.parametrize("name", RUNNABLE)
def test_computes_the_same(name, passes, vulkan, rng, recent_driver, tmp_path):
    module, again = (
        glsl.build(SHADERS / name, tmp_path, optimize=bool(passes)),
        tmp_path / "again.spv",
    )
    glsl.translate(module, again, *passes.split())
    values = rng.integers(0, 1000, 32, np.int32)
    before, after = (
        run(vulkan, each, again.with_suffix(".json"), values) for each in (module, again)
    )
    assert (before != values).any()
    np.testing.assert_array_equal(after, before)


def test_constants_are_folded(vulkan, tmp_path):
    module, folded = glsl.build(SHADERS / "spec_constants.comp", tmp_path), tmp_path / "folded.spv"
    given = ["--constant=rows=4", "--constant=4=true", "--constant=scale=-2", "--constant=0=8"]
    reflection = glsl.translate(module, folded, *given)
    assert "OpSpecConstant" not in tools.disassemble(folded)
    assert reflection["constants"] == [] and reflection["group_size"] == {"fixed": [8, 1, 1]}
    result = run(vulkan, folded, folded.with_suffix(".json"), np.zeros(8, np.int32))
    np.testing.assert_array_equal(result, np.arange(8) * (18 % 4) + 4 - 8 + 1800)
    warning = tools.run(tools.AIR_OPT, module, "--constant=columns=1").stderr
    assert "warning: --constant: there is no specialization constant columns" in warning
    assert "'many' is not a value" in tools.refusal(module, "--constant=rows=many")


def test_reflection(tmp_path):
    reflection = glsl.translate(glsl.build(SHADERS / "textures.frag", tmp_path), tmp_path / "a.spv")
    resources = {resource["name"]: resource for resource in reflection["resources"]}
    assert reflection["stage"] == "fragment" and "dualSrcBlend" in reflection["features"]
    assert resources["combined"]["descriptor"] == "combined_image_sampler"
    assert resources["combined"]["count"] == 2
    assert resources["texels"]["descriptor"] == "uniform_texel_buffer"
    volume = resources["volume"]
    assert (volume["shape"], volume["format"], volume["binding"]) == ("3d", "rgba8", 6)
    assert volume["written"] and not volume["read"]
    assert reflection["inputs"][0]["interpolation"] == "centroid_perspective"


def test_either_byte_order(tmp_path):
    module, swapped = glsl.build(SHADERS / "varyings.vert", tmp_path), tmp_path / "swapped.spv"
    np.fromfile(module, np.uint32).byteswap().tofile(swapped)
    for each in (module, swapped):
        tools.air_opt(each, "-o", each.with_suffix(".out.spv"))
    assert (
        swapped.with_suffix(".out.spv").read_bytes() == module.with_suffix(".out.spv").read_bytes()
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-2], "truncated"),
        (lambda data: data[:-4], "not valid SPIR-V"),
        (lambda data: data + bytes([0xF0, 0xFF, 1, 0]), "opcode: 65520"),
        (lambda data: data[:12] + bytes([9, 0, 0, 0]) + data[16:], "past the module's bound"),
        (lambda data: data[:5] + bytes([9]) + data[6:], "unknown SPIR-V version 1.9"),
    ],
)
def test_damage_is_named(damage, message, tmp_path):
    module, output = glsl.build(SHADERS / "control_flow.comp", tmp_path), tmp_path / "out.spv"
    module.write_bytes(damage(module.read_bytes()))
    assert message in tools.refusal(module, "-o", output)
    assert not output.exists()


def test_our_own_modules_read_back(full, tmp_path):
    library = corpus.library("mlx")
    names = list(corpus.entries(library)) if full else corpus.mlx_sample()[::4]
    outcomes = census.compile_entries(library, names, tmp_path, ["--no-validate"])
    for package in ("sdl", "gfx"):
        for each in corpus.libraries(package):
            outcomes += census.compile_entries(each, list(corpus.entries(each)), tmp_path)
    files = [outcome.file for outcome in outcomes if outcome.file]
    (tmp_path / "files").write_text("\n".join(map(str, files)))
    tools.run(tools.AIR_OPT, f"@{tmp_path}/files", f"--out-dir={tmp_path}/again", timeout=None)
    index = json.loads((tmp_path / "again/index.json").read_text())
    assert sum("file" in row for row in index["entries"]) == len(files) > 200
