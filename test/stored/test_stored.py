"""What earlier releases wrote still gives the same results. Each folder is a format's version."""

import json

import numpy as np
import pytest

from harness import tools, webgpu

STORED = tools.ROOT / "test/stored/0.1"
SAXPY = [np.float32([1, 2, 3]), np.float32([10, 20, 30]), np.float32([3, 0, 0, 0])]


def compiled(text, folder):
    module, reflection = folder / "out.spv", folder / "out.json"
    tools.air_opt(text, "-o", module, f"--reflect={reflection}")
    return module, json.loads(reflection.read_text())


def test_reflection_describes_its_text(vulkan, tmp_path):
    module, reflection = compiled(tools.ROOT / "test/lit/Driver/Inputs/saxpy-0.1.mlir", tmp_path)
    stored = STORED / "saxpy.json"
    assert json.loads(stored.read_text()).keys() <= reflection.keys()
    result = vulkan.run(module, f"--reflection={stored}", threads=3, group=2, buffers=SAXPY)
    assert result[1].tolist() == [13, 26, 39]


@pytest.mark.parametrize("name", ["shuffle-generic", "shuffle-emulated"])
def test_kernel(name, vulkan):
    buffers = [np.uint32([1, 7, 5, 9]), np.zeros(4, np.uint32)]
    result = vulkan.run(STORED / f"{name}.mlir", threads=4, group=4, buffers=buffers)
    assert result[1].tolist() == [2, 2, 7, 5]


def test_markers_become_guarantees():
    printed = tools.air_opt(STORED / "shuffle-emulated.mlir")
    assert 'guarantees = "guarded_memory|converged_barriers|emulated_simd"' in printed


def test_guarded_textures_continue_pass_by_pass():
    rest = "--alias-raw-words", "--expand-math", "--legalize-types", "--convert-air-to-spirv"
    assert "spirv.module" in tools.air_opt(STORED / "sample-guarded.mlir", *rest)


@pytest.mark.parametrize("name", ["sample", "sample-generic", "sample-guarded"])
def test_stages_with_a_constexpr_sampler(name, vulkan, rng):
    image = rng.integers(0, 99, (8, 8, 4)).astype(np.float32)
    vertex = f"--vertex-library={STORED / 'screen.mlir'}", "--vertex=screen", "--vertices=3"
    textures = {"color0": "format=rgba32f,size=8x8", 0: image}
    pixels = vulkan.run(STORED / f"{name}.mlir", *vertex, textures=textures).textures
    np.testing.assert_allclose(pixels["color0"], (image + np.roll(image, -1, 1)) / 2, atol=0.5)


def test_webgpu(tmp_path):
    job = webgpu.Job(buffers={f"0.{slot}": data for slot, data in enumerate(SAXPY)})
    job.dispatch(compiled(STORED / "saxpy-webgpu.mlir", tmp_path), [1])
    assert job.read_buffer("0.1").tolist() == [13, 26, 39]


def test_an_error_in_generic_text_names_its_own_line():
    text = (STORED / "shuffle-generic.mlir").read_text().replace('"umax"', '"sqrt"')
    line = next(number for number, each in enumerate(text.splitlines(), 1) if '"sqrt"' in each)
    assert f":{line}:" in tools.refusal(stdin=text)
