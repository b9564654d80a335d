"""Real shaders, and the example's page, in Chromium."""

import os
import re
import signal
import subprocess

import numpy as np
import pytest
from PIL import Image

from graphics.test_real_shaders import SIZE, YUV_MATRIX, YUV_OFFSET, assert_pixels
from harness import census, corpus, tools, web_sweep, wgsl
from harness.arrays import random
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

    def draw(name, kind=1, color=(1, 1, 1, 1), textures=(), box=(0, 0, SIZE, SIZE)):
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
        buffers = {
            "0.2": np.float32(
                [[2 / SIZE, 0, 0, 0], [0, -2 / SIZE, 0, 0], [0, 0, 0, 0], [-1, 1, 0, 1]]
            ),
            "0.3": np.eye(4, dtype=np.float32),
            "1.0": np.float32([0, kind, 1, 1, 1 / SIZE, 1 / SIZE, SIZE, SIZE, 0, 0, 0, 100]),
            "1.1": np.float32(np.pad([YUV_OFFSET, *YUV_MATRIX], ((0, 0), (0, 1)))),
        }
        images = {f"1.{32 + slot}": image for slot, image in enumerate(textures)}
        job = wgsl.Job(browser, buffers, images, dict.fromkeys(("1.160", "1.161"), "mip=none"))
        attributes = {0: places, 1: np.float32([color] * 4), 2: corners}
        return job.draw(
            vertex, fragment, np.zeros((SIZE, SIZE, 4), np.uint8), attributes=attributes
        )

    return draw


def test_sdl_solid(sdl):
    expected = np.zeros((SIZE, SIZE, 4))
    expected[1:6, 3:12] = color = (1, 0.5, 0.25, 0.75)
    assert_pixels(sdl("Solid", color=color, box=(3, 1, 12, 6)), expected)


def test_sdl_textured(sdl, rng):
    image, tint = random(rng, np.uint8, (SIZE, SIZE, 4)), (1, 0.5, 0.75, 1)
    assert_pixels(sdl("Copy", color=tint, textures=[image]), image / 255 * tint)


def test_sdl_palette(sdl, rng):
    indices, palette = random(rng, np.uint8, (SIZE, SIZE)), random(rng, np.uint8, (1, 256, 4))
    assert_pixels(sdl("Palette", 3, textures=[indices, palette]), palette[0, indices] / 255)


@pytest.mark.parametrize(("name", "kind"), [("YUV", 8), ("NV12", 6)])
def test_sdl_video(name, kind, sdl, rng):
    luma = random(rng, np.uint8, (SIZE, SIZE))
    chroma = rng.integers(80, 176, (SIZE // 2, SIZE // 2, 2), np.uint8)
    pixels = sdl(
        name, kind, textures=[luma, np.moveaxis(chroma, 2, 0) if name == "YUV" else chroma]
    )
    yuv = np.dstack([luma, chroma.repeat(2, 0).repeat(2, 1)]) / 255
    assert_pixels(pixels, np.dstack([(yuv + YUV_OFFSET) @ YUV_MATRIX.T, np.ones((SIZE, SIZE))]))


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
