"""The reference draws the pixels that a device draws."""

import numpy as np
import pytest

from harness import air

SHADERS = air.module(
    air.entry(
        "vertex",
        "place",
        "%position = freeze <4 x float> %corner\n%tint = freeze <4 x float> %paint\n"
        "%size = freeze float 3.0",
        [air.attribute("corner", 0, "float4"), air.attribute("paint", 1, "float4")],
        [air.POSITION, air.varying("tint", "float4"), air.builtin("size", "point_size", "float")],
    ),
    *(
        air.entry(
            "fragment",
            name,
            "%color0_0 = freeze <4 x float> %tint",
            [air.varying("tint", "float4", *mode)],
            [air.color()],
        )
        for name, mode in {
            "smooth": ("center", "perspective"),
            "linear": ("center", "no_perspective"),
            "flat": ("flat",),
        }.items()
    ),
)


@pytest.mark.parametrize(
    "flags",
    [
        "--entry=smooth --vertices=12",
        "--entry=linear --vertices=12 --cull=back",
        "--entry=flat --vertices=12 --primitive=triangle_strip --cull=front",
        "--entry=smooth --vertices=12 --primitive=point",
        "--entry=smooth --indices=u16:0,5,2,9,7,1,3,4,8 --base-vertex=2 --flip-y --cull=back",
        "--entry=smooth --vertices=12 --blend=src_alpha,one_minus_src_alpha --depth-test=always",
    ],
)
def test_random_primitives(vulkan, rng, flags):
    # On a coarse grid many pixel centres lie on edges, where the fill rule decides.
    screen = np.c_[rng.integers(-14, 15, (12, 2)) / 16, rng.uniform(0.1, 0.9, 12), np.ones(12)]
    corners = np.float32(screen * 2.0 ** rng.integers(0, 3, (12, 1)))
    result = vulkan.run(
        SHADERS,
        *flags.split(),
        *(
            "--check",
            "--vertex=place",
            "--attribute=0=0:float4:0:16",
            "--attribute=1=1:uchar4_normalized:0:4",
        ),
        buffers={"v0": corners, "v1": rng.integers(0, 256, 48, np.uint8)},
        textures={"color0": "size=16x16,fill=0:0:1:1", "depth": "size=16x16,fill=1"},
    )
    assert (result.textures["depth"] < 1).any()
