"""Typed reflection, the cache key and the Vulkan helper library, from C."""

import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from api.test_c_api import build, pkg_config
from harness import air, tools

HOST = Path(__file__).with_name("vulkan.c")
EXAMPLE = tools.ROOT / "examples/embed"
ID = air.builtin("id", "thread_position_in_grid")
OUT = air.buffer("out", 0)


def run(prefix, source, *arguments):
    program = build(prefix, source, *pkg_config(prefix, "--libs", "air-vulkan"))
    layer = "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation"
    return tools.run("env", layer, program, *arguments).stdout


def test_example_draws_its_triangle(prefix, tmp_path):
    picture = tmp_path / "triangle.ppm"
    assert run(prefix, EXAMPLE / "triangle.c", EXAMPLE / "triangle.ll", picture) == ""
    v, u = (np.mgrid[:200, :200] + 0.5) / 200
    x, y = np.floor(10 * u), np.floor(10 * v)
    color = np.where(((x + y) % 2)[..., None], 1, np.dstack([x / 10, y / 10, 0 * x]))
    expected = 255 * color * (np.abs(u - 0.5) < v / 2)[..., None]
    assert np.abs(np.array(Image.open(picture)) - expected).max() < 1


def test_the_manuals_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(tools.ROOT / "examples")
    (tmp_path / "build").symlink_to(tools.BUILD)
    blocks = re.findall(r"```sh\n(.*?)```", (tools.ROOT / "docs/embedding.md").read_text(), re.S)
    commands = "".join(blocks).replace("/opt/air-opt", str(tmp_path / "installed"))
    done = tools.run("bash", "-ec", f'cc() {{ {tools.LLVM_BIN}/clang "$@"; }}\n{commands}')
    assert "y = 100 102 104 ... 226\n" in done.stdout
    assert Image.open("triangle.ppm").size == (200, 200)


def test_the_manual_shows_the_example():
    assert (EXAMPLE / "triangle.c").read_text() in (tools.ROOT / "docs/embedding.md").read_text()


def test_the_helper_stands_alone(prefix):
    (library,) = prefix.glob("**/libAirVulkan.so")
    symbols = tools.run("nm", "-D", "--defined-only", library).stdout
    declared = re.findall(r"(airVk\w+)\(", (prefix / "include/air-c/AirVulkan.h").read_text())
    assert set(re.findall(r" [^A] (\w+)", symbols)) == set(declared)
    assert not re.search("libvulkan|LLVM|AirOpt", tools.run("ldd", library).stdout)


def store(value, *inputs, **module):
    return air.kernel(f"store i32 {value}, p1 %out[i32, %id]", OUT, ID, *inputs, **module)


SQUARES = f"@squares = internal addrspace(2) constant [99 x i32] [{', '.join(f'i32 {n * n}' for n in range(99))}]"  # noqa: E501
SIZE = air.builtin("size", "threads_per_threadgroup")


@pytest.mark.parametrize(
    ("source", "flags", "printed"),
    [
        (store("%size", SIZE), [], "4 4 4 4 4 4 4 4 2 2 "),
        (store("%size", SIZE), ["--guard-bounds"], "4 4 4 4 4 4 4 0 0 0 "),
        (store("$(load i32, p2 @n)", constants=[("n", "uint")]), [], "100 " * 10),
        (
            store("$(load i32, p2 @squares[i32, %id])", prelude=SQUARES),
            ["--constant-data=buffer"],
            "0 1 4 9 16 25 36 49 64 81 ",
        ),
        (store("1"), ["--buffers=addresses"], "2 'test' needs bufferDeviceAddress, which"),
        (
            store("$(call i32 @air.simd_sum.u.i32(i32 %id))"),
            ["--subgroup-size=128"],
            "2 the device has no subgroups of 128 lanes",
        ),
        (store("1"), ["--group-size=4"], "1 the module runs only whole groups of 4,1,1"),
        (
            store("$(load i32, p1 %in)", air.buffer("in", 3)),
            [],
            "1 the shader uses buffer 3 (in), whose binding has no `buffer`",
        ),
        (
            store("$(load i32, p3 %tile)", air.buffer("tile", 1, space=3)),
            [],
            "1 threadgroup buffer 1 (tile) needs a length",
        ),
    ],
    ids=lambda value: "" if len(value) > 80 else None,
)
def test_dispatch(prefix, tmp_path, source, flags, printed):
    (path := tmp_path / "test.ll").write_text(source)
    assert run(prefix, HOST, "dispatch", path, "test", *flags).startswith(printed)


#: The names of each field's enumerators, by number. Those of descriptors are Vulkan's.
NAMES = {
    "stage": "- kernel vertex fragment",
    "access": "- sample read write read_write",
    "shape": "- 1d 1d_array 2d 2d_array 2d_ms 2d_ms_array 3d cube cube_array buffer",
    "texel": "- float int uint",
    "component_type": "- float int uint",
    "descriptor": "sampler - sampled_image storage_image - - uniform_buffer storage_buffer",
}
KINDS = "- buffer threadgroup_buffer texture sampler color_input buffer_table address_ranges"


def compare(typed, written, kinds=KINDS):
    """What the JSON leaves out must be a default."""
    for field, value in typed.items():
        key = re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), field)
        if isinstance(value, list):
            inner = "- attribute varying color builtin" if key.endswith("puts") else KINDS
            for item, other in zip(value, written.get(key, []), strict=True):
                compare(item, other, inner)
        elif key not in written:
            assert value in ("", 0, 1, 2**32 - 1, 2**64 - 1), key
        elif names := {**NAMES, "kind": kinds}.get(key):
            assert names.split()[value] == written[key]
        else:
            assert value == written[key], key


@pytest.mark.parametrize("entry", ["place", "light", "finish", "test"])
def test_typed_reflection_says_what_the_json_says(prefix, tmp_path, entry):
    path = tools.ROOT / "examples/frame/scene.ll"
    if entry == "test":
        pair = air.Struct(
            "Pair", 16, [(0, air.value("a", "uint"), 2), (8, air.value("b", "float2"), 0)]
        )
        inputs = air.buffer("pair", 1, pair, reference=True), air.buffer("tile", 1, space=3)
        value = (
            "$(add i32 $(add i32 $(load i32, p1 %pair), $(load i32, p3 %tile)), $(load i32, p2 @n))"
        )
        (path := tmp_path / "test.ll").write_text(store(value, *inputs, constants=[("n", "uint")]))
    fresh, restored = (
        run(prefix, HOST, verb, path, entry, "--guard-bounds")
        for verb in ("reflect-fresh", "reflect")
    )
    assert fresh == restored
    typed = json.loads(fresh)
    assert len(typed["resources"]) > 1
    written = typed.pop("json")
    compare(typed, written)


def test_cache_key_is_the_documented_digest(prefix):
    path = EXAMPLE / "triangle.ll"
    version, key = run(prefix, HOST, "key", path, "weave", "--flip-y", "buffers=words").split()
    fields = [("air-opt", version), ("input", hashlib.sha256(path.read_bytes()).hexdigest())]
    fields += [("entry", "weave"), ("option", "flip-y"), ("option", "buffers=words")]
    text = "".join(f"{tag} {len(value)} {value}\n" for tag, value in fields)
    assert key == hashlib.sha256(text.encode()).hexdigest()
