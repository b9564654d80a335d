"""The air_opt package."""

import multiprocessing
import os
import pickle
import re
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import air_opt
from graphics import test_linking
from harness import air, corpus, synthetic, tools
from robustness import containers

SAXPY = tools.ROOT / "examples/saxpy.ll"


@pytest.fixture(scope="module")
def saxpy():
    return air_opt.Library.open(SAXPY)


def test_same_bytes_as_the_tool(saxpy, tmp_path):
    code, reflection = tmp_path / "a.spv", tmp_path / "a.json"
    flags = "--buffers=words", "--group-size=8,2", "--binding-base=buffer=4", "--guard-bounds"
    tools.air_opt(SAXPY, *flags, "-o", code, f"--reflect={reflection}")
    shader = saxpy.compile(
        buffers="words", group_size=(8, 2), binding_base={"buffer": 4}, passes=["guard-bounds"]
    )
    assert shader.code == code.read_bytes()
    assert shader.reflection.json == reflection.read_text()
    assert shader.reflection.group_size.fixed == (8, 2, 1)
    assert [
        (item.name, item.binding, item.written) for item in shader.reflection.resources[:2]
    ] == [("x", 4, False), ("y", 5, True)]


@pytest.mark.parametrize("helper", [False, tools.AIR_OPT])
def test_links_across_libraries(helper):
    color = air.varying("color", "float4", "flat")
    outputs = [air.POSITION, air.varying("first", "float4"), air.varying("color", "float4")]
    zeros = "".join(f"%{port.name} = freeze <4 x float> zeroinitializer\n" for port in outputs)
    vertex = air.module(air.entry("vertex", "place", zeros, [], outputs))
    fragment = air.module(
        air.entry(
            "fragment", "paint", "%color0_0 = freeze <4 x float> %color", [color], [air.color()]
        )
    )
    vertices = air_opt.Library(vertex, helper=helper)
    assert vertices.entries == (air_opt.Entry("place", "vertex"),)
    shader = air_opt.Library(fragment, helper=helper).compile(
        link_vertex="place", vertex_library=vertices
    )
    assert [port.location for port in shader.reflection.inputs] == [1]


def test_passes_on_text(saxpy):
    imported = saxpy.compile(emit="mlir").text
    lowered = air_opt.run_passes(imported, "builtin.module(lower-air)")
    assert "spirv.module" in lowered and lowered == air_opt.run_passes(imported, ["lower-air"])
    with pytest.raises(air_opt.CompileError, match="no-such-pass"):
        air_opt.run_passes(imported, "builtin.module(no-such-pass)")


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_runs_on_arrays(saxpy, device):
    x, y = np.arange(12, dtype=np.float32).reshape(3, 4).T, np.ones((4, 3), np.float32)
    result = saxpy.run("saxpy", [x, y, np.float32(2)], threads=12, group_size=5, device=device)
    np.testing.assert_array_equal(result[1], 2 * x + 1)
    assert (y == 1).all()


def test_keeps_bfloat():
    x = np.array([1, 2.5], ml_dtypes.bfloat16)
    library = air_opt.Library(air.map_kernel("bfloat", "fadd bfloat %a, %a", "bfloat"))
    result = library.run("", [x, np.zeros_like(x)], threads=2, check=True, time=2)
    assert (result.status, len(result.times_ms), result[1].tolist()) == ("equal", 2, [2, 5])


def test_draws():
    library = air_opt.Library(synthetic.uber_shader(4))
    textures = dict.fromkeys(range(4), np.full((2, 2, 4), 255, np.uint8)) | {
        "color0": "format=rgba32f,size=8x4"
    }
    settings = np.ones(1024, np.uint32)
    result = library.run(
        "shade",
        [settings],
        vertex="screen",
        vertices=3,
        textures=textures,
        samplers={0: "filter=linear"},
        check=True,
    )
    assert result.textures["color0"].shape == (4, 8, 4) and result.textures["color0"].min() > 0


def test_errors_carry_diagnostics_and_pickle(saxpy):
    one = np.ones(1, np.float32)
    with pytest.raises(air_opt.RunError, match=r"thread \(1, 0, 0\)") as fault:
        saxpy.run("saxpy", [one, one, one], threads=2, device="cpu")
    with pytest.raises(air_opt.CompileError, match="no entry named 'other'") as missing:
        saxpy.compile("other")
    with pytest.raises(TimeoutError) as late:
        saxpy.compile(timeout=0)
    for error in (fault.value, missing.value, late.value):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), copy.diagnostics, vars(copy)) == (type(error), str(error), vars(error))
    assert fault.value.status == "fault"
    with pytest.raises(air_opt.RunError, match="no float64"):
        saxpy.run("saxpy", [np.ones(1)], threads=1)


def test_helper_takes_the_crash():
    modules = {"bad": containers.crashing_module(), "good": containers.kernel("good")}
    library = air_opt.Library(containers.metallib(modules))
    with pytest.raises(air_opt.CompileError, match="corrupt input"):
        library.compile("bad")
    assert library.compile("good").reflection.name == "good"
    job = {"arguments": [np.zeros(1, np.uint32)], "threads": 1, "check": True}
    with pytest.raises(air_opt.RunError, match="corrupt input"):
        library.run("bad", **job)
    assert library.run("good", **job)[0].tolist() == [7]


def test_open_libraries_do_not_each_keep_a_process():
    before = len(os.listdir("/proc/self/fd"))
    libraries = [air_opt.Library(air.kernel("")) for _ in range(100)]
    assert len(os.listdir("/proc/self/fd")) < before + 70
    assert libraries[-1].compile().reflection.name == "test"


@pytest.mark.parametrize("helper", [False, True])
def test_stages_of_a_metallib_link(helper):
    functions = {"v": test_linking.vertex("v", "abc"), "f": test_linking.fragment("f", "ca")}
    library = air_opt.Library(test_linking.graphics_metallib(functions), helper=helper)
    assert [port.location for port in library.compile("f").reflection.inputs] == [2, 0]


@pytest.mark.parametrize("pool", ["threads", "fork", "spawn"])
def test_pools(pool):
    library = air_opt.Library.open(corpus.library("ministark"))
    names = [entry.name for entry in library.entries[:6]]
    expected = list(map(library.compile, names))
    executor = (
        ThreadPoolExecutor(3)
        if pool == "threads"
        else ProcessPoolExecutor(2, multiprocessing.get_context(pool))
    )
    with executor:
        assert list(executor.map(library.compile, names)) == expected
        assert isinstance(
            executor.submit(library.compile, "missing").exception(), air_opt.CompileError
        )


def test_other_threads_run_during_a_compilation():
    library = air_opt.Library(synthetic.early_exits(1000))
    compiling = threading.Thread(target=library.compile, kwargs={"no_validate": True})
    compiling.start()
    turns = 0
    while compiling.is_alive():
        compiling.join(0.001)
        turns += 1
    assert turns > 10


def test_the_manual_runs(monkeypatch):
    monkeypatch.chdir(tools.ROOT)
    blocks = re.findall(
        r"```python\n(.*?)```", (tools.ROOT / "docs/python.md").read_text(), re.DOTALL
    )
    assert blocks
    exec("\n".join(blocks), {"__name__": "__main__"})
