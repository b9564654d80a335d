"""SDL's and gfx's shaders, in each AIR version that they ship in, draw what their formulas say."""

import numpy as np
import pytest

from harness import corpus
from harness.arrays import packed, random

SIZE = 16
TARGET = f"format=rgba8,size={SIZE}x{SIZE},fill=0:0:0:0"
RGB, PALETTE, NV12, NV21, YUV = 1, 3, 6, 7, 8
#: BT.601, limited range.
YUV_OFFSET = np.array([-16, -128, -128]) / 255
YUV_MATRIX = np.array([[1.1644, 0, 1.596], [1.1644, -0.3918, -0.813], [1.1644, 2.0172, 0]])


def assert_pixels(actual, expected):
    """Within 2/255 of colours from 0 to 1."""
    np.testing.assert_allclose(
        actual, np.broadcast_to(np.clip(expected, 0, 1) * 255, actual.shape), atol=2
    )


def sdl_uniforms(kind):
    """The projection, the transform, the fragment function's settings, and how it decodes YUV."""
    return (
        np.float32([[2 / SIZE, 0, 0, 0], [0, -2 / SIZE, 0, 0], [0, 0, 0, 0], [-1, 1, 0, 1]]),
        np.eye(4, dtype=np.float32),
        np.float32([0, kind, 1, 1, 1 / SIZE, 1 / SIZE, SIZE, SIZE, 0, 0, 0, 100]),
        np.float32(np.pad([YUV_OFFSET, *YUV_MATRIX], ((0, 0), (0, 1)))),
    )


@pytest.fixture(params=["macos", "ios", "iphonesimulator"])
def sdl(request, device):
    """Draws a rectangle as SDL's renderer does: in pixels, from the top left."""

    def draw(name, kind=RGB, color=(1, 1, 1, 1), textures=None, box=(0, 0, SIZE, SIZE)):
        left, top, right, bottom = box
        corners = [
            (left, top, 0, 0),
            (right, top, 1, 0),
            (left, bottom, 0, 1),
            (right, bottom, 1, 1),
        ]
        vertices = np.float32([[x, y, *color, u, v] for x, y, u, v in corners])
        projection, transform, settings, decode = sdl_uniforms(kind)
        buffers = {"v0": vertices, "v2": projection, "v3": transform}
        return device.run(
            corpus.library(f"sdl/render-{request.param}"),
            f"--vertex=SDL_{'Solid' if name == 'Solid' else 'Copy'}_vertex",
            *("--vertices=4", "--primitive=triangle_strip", "--sampler=0", "--sampler=1"),
            *(
                "--attribute=0=0:float2:0:32",
                "--attribute=1=0:float4:8:32",
                "--attribute=2=0:float2:24:32",
            ),
            entry=f"SDL_{name}_fragment",
            buffers={**buffers, 0: settings, 1: decode},
            textures={"color0": TARGET, **(textures or {})},
        ).textures["color0"]

    return draw


def test_sdl_solid(sdl):
    expected = np.zeros((SIZE, SIZE, 4))
    expected[1:6, 3:12] = color = (1, 0.5, 0.25, 0.75)
    assert_pixels(sdl("Solid", color=color, box=(3, 1, 12, 6)), expected)


def test_sdl_textured(sdl, rng):
    image, tint = random(rng, np.uint8, (SIZE, SIZE, 4)), (1, 0.5, 0.75, 1)
    assert_pixels(sdl("Copy", color=tint, textures={0: image}), image / 255 * tint)


def test_sdl_palette(sdl, rng):
    indices, palette = random(rng, np.uint8, (SIZE, SIZE)), random(rng, np.uint8, (1, 256, 4))
    assert_pixels(
        sdl("Palette", PALETTE, textures={0: indices, 1: palette}), palette[0, indices] / 255
    )


@pytest.mark.parametrize("kind", [YUV, NV12, NV21], ids=["YUV", "NV12", "NV21"])
def test_sdl_video(kind, sdl, rng):
    luma, chroma = (
        random(rng, np.uint8, (SIZE, SIZE)),
        rng.integers(80, 176, (SIZE // 2, SIZE // 2, 2), np.uint8),
    )
    planes = {
        YUV: ("shape=2d_array", np.moveaxis(chroma, 2, 0)),
        NV12: chroma,
        NV21: chroma[..., ::-1],
    }
    pixels = sdl("YUV" if kind == YUV else "NV12", kind, textures={0: luma, 1: planes[kind]})
    yuv = np.dstack([luma, chroma.repeat(2, 0).repeat(2, 1)]) / 255
    assert_pixels(pixels, np.dstack([(yuv + YUV_OFFSET) @ YUV_MATRIX.T, np.ones((SIZE, SIZE))]))


@pytest.mark.parametrize("platform", [0, 1, 4])
@pytest.mark.parametrize(
    ("name", "shape", "layers", "layer"),
    [
        ("2D", "2d", 1, 0),
        ("2DArray", "2d_array", 3, 2),
        ("3D", "3d", 4, 1),
        ("Cube", "cube", 6, 4),
        ("CubeArray", "cube_array", 12, 7),
    ],
)
def test_sdl_blit(name, shape, layers, layer, platform, device, rng):
    images = random(rng, np.uint8, (layers, SIZE, SIZE, 4))
    place = (layer + 0.5) / layers if shape == "3d" else layer
    result = device.run(
        corpus.library(f"sdl/BlitFrom{name}-{platform}"),
        f"--vertex-library={corpus.library(f'sdl/FullscreenVert-{platform}')}",
        *("--vertex=FullscreenVert", "--vertices=3", "--sampler=0"),
        buffers=[packed(np.float32([0, 0, 1, 1]), np.uint32(0), np.float32(place))],
        textures={"color0": TARGET, 0: (f"shape={shape}", images[0] if shape == "2d" else images)},
    )
    assert_pixels(result.textures["color0"], images[layer] / 255)


@pytest.fixture(params=["macos", "ios", "ios-simulator"])
def gfx(request, device):
    """Draws over the whole target. `z` is the source's layer, or the depth of a clear."""

    def draw(entry, *flags, z=0, **job):
        corners = np.float32([(u, v, z, 0, u, 1 - v, 0, 0) for v in (0, 1) for u in (0, 1)])
        return device.run(
            corpus.library(f"gfx/gfx-shaders-{request.param}"),
            f"--vertex=vs_{'blit' if 'blit' in entry else 'clear'}",
            *("--vertices=4", "--primitive=triangle_strip", "--sampler=0", *flags),
            *("--attribute=0=0:float4:0:32", "--attribute=1=0:float4:16:32"),
            entry=entry,
            buffers={"v0": corners, **job.pop("buffers", {})},
            **job,
        ).textures

    return draw


@pytest.mark.parametrize(
    "kind",
    [
        "1d_float",
        "1d_array_float",
        "2d_float",
        "2d_uint",
        "2d_int",
        "2d_array_float",
        "2d_array_uint",
        "2d_array_int",
        "3d_float",
    ],
)
def test_gfx_blit(kind, gfx, rng):
    shape, _, texel = kind.rpartition("_")
    layered = shape not in ("1d", "2d")
    extent = [2] * layered + [SIZE] * (1 if "1d" in shape else 2)
    images = random(rng, f"{texel}32", (*extent, 4))
    textures = {"color0": np.zeros((SIZE, SIZE, 4), images.dtype), 0: (f"shape={shape}", images)}
    pixels = gfx(f"ps_blit_{kind}", z=0.75 if shape == "3d" else 1, textures=textures)["color0"]
    np.testing.assert_array_equal(
        pixels, np.broadcast_to(images[1] if layered else images, pixels.shape)
    )


def test_gfx_depth_blit(gfx, rng):
    depths = random(rng, np.float32, (SIZE, SIZE), 0, 1)
    textures = {
        "depth": f"format=depth32f,size={SIZE}x{SIZE},fill=1",
        0: ("format=depth32f", depths),
    }
    pixels = gfx("ps_blit_2d_depth", "--depth-test=always", textures=textures)["depth"]
    np.testing.assert_array_equal(pixels.squeeze(), depths)


@pytest.mark.parametrize(("target", "texel"), [(0, "float"), (0, "int"), (1, "uint"), (1, "float")])
def test_gfx_clear(target, texel, gfx, rng):
    color = random(rng, f"{texel}32", 4)
    textures = {f"color{target}": np.zeros((SIZE, SIZE, 4), color.dtype)}
    pixels = gfx(f"ps_clear{target}_{texel}", buffers={0: color}, textures=textures)[
        f"color{target}"
    ]
    np.testing.assert_array_equal(pixels, np.broadcast_to(color, pixels.shape))
