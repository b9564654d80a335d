"""Real shaders, and the example's page, in Chromium."""

import os
import re
import signal
import subprocess

import numpy as np
import pytest
from PIL import Image

from graphics import test_real_shaders
from graphics.test_real_shaders import RGB, SIZE, sdl_uniforms
from harness import census, corpus, tools, web_sweep, wgsl
from harness.browser import take_screenshot


@pytest.mark.parametrize("package", ["sdl", "gfx", "flutter", "svg"])
def test_graphics(package, browser, cpu, full, tmp_path):
    outcomes = web_sweep.take([package], tmp_path, 1)
    assert [each.reason for each in outcomes if each.reason] == []
    for each in outcomes[:: 1 if full else 3]:
        stage = each.file, each.reflection()
        assert wgsl.chromium_objection(browser, stage) + wgsl.wgpu_objection(stage) == "", each.name
        if stage[1]["stage"] == "fragment":
            assert web_sweep.compare_fragment(browser, cpu, each) in ("equal", "skipped"), each.name


@pytest.mark.parametrize(
    "name", ["vv_Divideint32", "vv_Multiplyint64", "v_copyint16float16", "block_softmax_float32"]
)
def test_mlx(name, browser, cpu, vulkan, tmp_path):
    (kernel,) = census.compile_entries(corpus.library("mlx"), [name], tmp_path)
    assert web_sweep.compare_kernel(browser, cpu, vulkan, kernel) == "equal"


@pytest.fixture
def sdl(browser, tmp_path):
    """Draws a rectangle as SDL's renderer does: in pixels, from the top left."""

    def draw(name, kind=RGB, color=(1, 1, 1, 1), textures=None, box=(0, 0, SIZE, SIZE)):
        vertex, fragment = (
            wgsl.translate(
                corpus.library("sdl/render-macos"), f"--entry={each}", to=tmp_path / f"{each}.wgsl"
            )
            for each in (
                f"SDL_{'Solid' if name == 'Solid' else 'Copy'}_vertex",
                f"SDL_{name}_fragment",
            )
        )
        corners = np.float32([(u, v) for v in (0, 1) for u in (0, 1)])
        places = np.float32(box[:2] + corners * np.subtract(box[2:], box[:2]))
        buffers = dict(zip(("0.2", "0.3", "1.0", "1.1"), sdl_uniforms(kind), strict=True))
        images = {f"1.{32 + slot}": image for slot, image in (textures or {}).items()}
        job = wgsl.Job(browser, buffers, images, dict.fromkeys(("1.160", "1.161"), "mip=none"))
        attributes = {0: places, 1: np.float32([color] * 4), 2: corners}
        return job.draw(
            vertex, fragment, np.zeros((SIZE, SIZE, 4), np.uint8), attributes=attributes
        )

    return draw


# Vulkan's tests, which here draw through the fixture above.
test_sdl_solid = test_real_shaders.test_sdl_solid
test_sdl_textured = test_real_shaders.test_sdl_textured
test_sdl_palette = test_real_shaders.test_sdl_palette
test_sdl_video = test_real_shaders.test_sdl_video


def test_the_example_page(tmp_path):
    command = [tools.ROOT / "scripts/web-demo", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            text = take_screenshot(address, tmp_path / "page.png", "saxpy")
        finally:
            os.killpg(server.pid, signal.SIGTERM)
    assert "saxpy: 12, 24, 36, 48" in text
    expected = np.int16(Image.open(tools.ROOT / "docs/julia.png").convert("RGB"))
    page = np.int16(Image.open(tmp_path / "page.png").convert("RGB"))[:300, :560]
    # Orbits at the set's edge are chaotic.
    assert (np.abs(page - expected).max(axis=2) > 8).mean() < 0.05
