"""With no option, the stages of one library agree on the locations of their varyings."""

import itertools
import json
import random

import pytest

from harness import air, corpus, tools
from robustness import containers

ZERO = "freeze <4 x float> zeroinitializer"


def vertex(name, keys):
    outputs = [air.POSITION, *(air.varying(key, "float4") for key in keys)]
    return air.entry("vertex", name, "\n".join(f"%{o.name} = {ZERO}" for o in outputs), [], outputs)


def fragment(name, keys):
    total = "zeroinitializer"
    for key in keys:
        total = f"$(fadd <4 x float> %{key}, {total})"
    inputs = [air.varying(key, "float4", "flat") for key in keys]
    body = f"%color0_0 = freeze <4 x float> {total}"
    return air.entry("fragment", name, body, inputs, [air.color()])


def graphics_metallib(functions):
    """Names that start with "v" are vertex functions, and the rest fragment functions."""
    library = containers.metallib(
        {name: containers.assemble(air.module(text)) for name, text in functions.items()}
    )
    for name in functions:
        tag = name.encode() + b"\0TYPE\1\0"
        library = library.replace(tag + b"\2", tag + bytes([not name.startswith("v")]), 1)
    return library


def locations(reflection):
    ports = reflection["outputs" if reflection["stage"] == "vertex" else "inputs"]
    return {port["key"]: port["location"] for port in ports if port["kind"] == "varying"}


def compile_all(library, folder):
    tools.run(tools.AIR_OPT, library, f"--out-dir={folder}", status=None)
    rows = json.loads((folder / "index.json").read_text())["entries"]
    return {
        row["name"]: locations(json.loads((folder / row["reflection"]).read_text()))
        for row in rows
        if row["stage"] in ("vertex", "fragment")
    }


def assert_one_numbering(stages):
    numbering = {key: place for stage in stages.values() for key, place in stage.items()}
    for stage in stages.values():
        assert stage.items() <= numbering.items() and len(set(stage.values())) == len(stage)


@pytest.mark.parametrize("kind", ["text", "bitcode", "metallib"])
def test_one_numbering(kind, tmp_path):
    rng, functions = random.Random(1), {}
    for n in range(6):
        keys = ["uv", "tint", f"a{n}", f"b{n}"]
        functions[f"f{n}"] = fragment(f"f{n}", rng.sample(keys, 3))
        functions[f"v{n}"] = vertex(f"v{n}", rng.sample(keys, 4))
    text = air.module(*functions.values())
    (library := tmp_path / "library").write_bytes(
        graphics_metallib(functions)
        if kind == "metallib"
        else containers.assemble(text)
        if kind == "bitcode"
        else text.encode()
    )
    stages = compile_all(library, tmp_path / "out")
    assert_one_numbering(stages)
    assert max(max(stage.values()) for stage in stages.values()) == 3
    tools.air_opt(library, "--entry=f5", "-o", printed := tmp_path / "f5.mlir")
    tools.air_opt(printed, "-o", alone := tmp_path / "f5.spv")
    assert alone.read_bytes() == (tmp_path / "out/f5.spv").read_bytes()


@pytest.mark.parametrize("package", ["sdl", "gfx"])
def test_real_libraries(package, tmp_path):
    for library in corpus.libraries(package):
        assert_one_numbering(compile_all(library, tmp_path))


def test_damaged_neighbour_is_left_out(tmp_path):
    functions = {"v0": vertex("v0", "xy"), "v1": vertex("v1", "ab"), "f": fragment("f", "ba")}
    data = bytearray(graphics_metallib(functions))
    _, module, _ = next(containers.find_modules(bytes(data)))
    data[module.start + 60 : module.stop] = b"\xff" * (module.stop - module.start - 60)
    (library := tmp_path / "library").write_bytes(data)
    reflection = tools.air_opt(library, "--entry=f", "-o", "/dev/null", "--reflect=-")
    assert list(locations(json.loads(reflection)).values()) == [1, 0]


def test_linking_does_not_warn_of_the_fragment_functions_constant(tmp_path):
    (other := tmp_path / "vertex.ll").write_text(air.module(vertex("v", "a")))
    source = air.module(fragment("f", "a"), constants=[("n", "int")])
    flags = "--constant=n=1", f"--link-library={other}"
    assert tools.run(tools.AIR_OPT, *flags, stdin=source).stderr == ""


def test_amplification_with_a_layer_is_refused():
    outputs = [air.POSITION, air.builtin("layer", "render_target_array_index")]
    body = f"%position = {ZERO}\n%layer = add i32 %view, 1"
    entry = air.entry("vertex", "v", body, [air.builtin("view", "amplification_id")], outputs)
    assert "amplification" in tools.refusal("--emit=spirv", stdin=air.module(entry))


def test_locations_past_what_every_device_has(vulkan):
    """Any two of the keys meet in some function, so no two share a location."""
    pairs = list(itertools.combinations([f"k{n}" for n in range(34)], 2))
    vertices = (vertex(f"v_{a}_{b}", [a, b]) for a, b in pairs)
    library = vulkan.file(
        air.module(*vertices, *(fragment(f"f_{a}_{b}", [a, b]) for a, b in pairs))
    )
    command = tools.AIR_OPT, library, "--entry=f_k32_k33", "--emit=spirv", "-o", "/dev/null"
    assert "--varying" in tools.run(*command).stderr
    assert "--varying" in tools.run(*command, "--target=webgpu", status=1).stderr
    job = "--vertex=v_k32_k33", "--entry=f_k32_k33", "--vertices=3", "--texture=color0=size=1x1"
    assert tools.run(tools.AIR_RUN, library, *job).stderr == ""
