"""air-opt as a program: the kinds of input, its errors, batches, and formats that are stored."""

import json
import struct

import numpy as np
import pytest

from harness import air, corpus, tools


@pytest.fixture
def library():
    return corpus.library("metal/compute").read_bytes()


def compiled(data, folder):
    """The input's name says nothing of its kind."""
    source, module = folder / "an input.txt", folder / "out.spv"
    source.write_bytes(data)
    tools.air_opt(source, "-o", module)
    return module.read_bytes()


def test_every_container_gives_the_same_module(library, tmp_path):
    bitcode = tmp_path / "sum.air"
    tools.air_opt(corpus.library("metal/compute"), "-o", bitcode)
    wrapped = bitcode.read_bytes()
    assert wrapped in library
    offset, size = struct.unpack_from("<II", wrapped, 8)
    slices = struct.pack(">10I", 0x01000013, 0, 48, 16, 0, 0x01000017, 0, 64, len(library), 0)
    text = tools.run(tools.LLVM_BIN / "llvm-dis", bitcode, "-o", "-").stdout
    others = {
        "fat": struct.pack(">II", 0xCAFEBABE, 2) + slices + bytes(16) + library,
        "wrapped": wrapped,
        "bare": wrapped[offset : offset + size],
        "text": text.encode(),
        "CRLF": text.replace("\n", "\r\n").encode(),
        "MLIR": tools.air_opt(bitcode).encode(),
    }
    expected = compiled(library, tmp_path)
    assert [kind for kind, data in others.items() if compiled(data, tmp_path) != expected] == []


@pytest.mark.parametrize(
    ("damage", "flags", "words"),
    [
        (lambda data: data[:1000], [], "truncated"),
        (lambda data: data[:-200] + b"?" + data[-199:], [], "hash"),
        (lambda data: b"\x89PNG\r\n\x1a\n" + bytes(99), [], "not a"),
        (lambda data: b"", [], "empty"),
        (bytes, ["--entry=product"], "product"),
        (bytes, ["--buffers=heaps"], "heaps"),
        (bytes, ["--group-size=0"], "group-size"),
    ],
    ids=["truncated", "corrupt", "foreign", "empty", "entry", "strategy", "size"],
)
def test_error_is_one_line_and_leaves_no_file(damage, flags, words, library, tmp_path):
    source = tmp_path / "input"
    source.write_bytes(damage(library))
    (line,) = tools.refusal(source, *flags, "-o", tmp_path / "out.spv").splitlines()
    assert words in line.replace(str(tmp_path), "").lower()
    assert list(tmp_path.iterdir()) == [source]


def test_refused_entry_does_not_stop_a_batch(tmp_path):
    flags = "--device-profile={vulkan1.3}", f"--out-dir={tmp_path}"
    summary = tools.refusal(corpus.library("metal/mesh-shader"), *flags)
    index = {
        row["name"]: row for row in json.loads((tmp_path / "index.json").read_text())["entries"]
    }
    assert "mesh" in index["mesh_function"]["reason"]
    assert index["mesh_function"]["reason"] in summary
    tools.validate(tmp_path / index["fragment_function"]["file"])


def test_batch_takes_globs(tmp_path):
    tools.air_opt(corpus.library("metal/window"), "--entry=*_vertex", f"--out-dir={tmp_path}")
    assert {path.stem for path in tmp_path.glob("*.spv")} == {
        "triangle_vertex",
        "clear_rect_vertex",
    }


def test_entries_of_one_module_share_functions_globals_and_constants(run, tmp_path):
    helper = """
        @table = internal addrspace(2) constant [2 x i32] [i32 100, i32 200]
        define internal i32 @look_up(i32 %index) {
          ret i32 $(load i32, p2 @table[i32, %index])
        }"""
    results = {
        "plain": "%id",
        "looked_up": "$(call i32 @look_up(i32 %id))",
        "scaled": "$(mul i32 $(call i32 @look_up(i32 %id)), $(load i32, p2 @scale))",
    }
    arguments = [air.buffer("out", 0), air.THREAD]
    entries = [
        air.entry("kernel", name, f"store i32 {result}, p1 %out[i32, %id]", arguments)
        for name, result in results.items()
    ]
    source = air.module(helper, *entries, constants=[("scale", "uint")])
    job = {"threads": 2, "buffers": [np.zeros(2, np.uint32)], "constants": {"scale": 3}}
    computed = [run(source, entry=name, **job)[0].tolist() for name in results]
    assert computed == [[0, 1], [100, 200], [300, 600]]
    tools.air_opt("--entry=plain", "-o", tmp_path / "plain.air", stdin=source)
    assert tools.air_opt(tmp_path / "plain.air", "--list") == "plain kernel\n"


def test_options_that_spirv_input_cannot_follow(tmp_path):
    module = tmp_path / "saxpy.spv"
    tools.air_opt(tools.ROOT / "examples/saxpy.ll", "-o", module)
    late = tools.run(tools.AIR_OPT, module, "--group-size=64")
    assert "warning: --group-size shapes the lowering of AIR" in late.stderr
    assert "SPIR-V 1.5" in tools.refusal(module, "--target=vulkan1.1", "--emit=spirv")
