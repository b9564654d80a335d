"""Object and mesh functions: payloads, per-primitive data and culling."""

import numpy as np
import pytest

from harness import air, stages

pytestmark = pytest.mark.usefixtures("recent_driver")

SOURCE = air.module(stages.OBJECT, stages.MESH, stages.MARKS)
#: A cell is not square, so that no pixel's centre lies on its diagonal.
WIDTH, HEIGHT = 8, 4
FLAGS = "--mesh=cells", "--object=launch", "--object-group-size=8"


def draw(run, counts, culled, *flags):
    buffers = {"o0": np.uint32(counts), "m0": np.uint32([culled])}
    target = {"color0": f"format=rgba32f,size={4 * WIDTH}x{4 * HEIGHT},fill=0:0:0:0"}
    job = {"groups": len(counts), "group": 4, "buffers": buffers, "textures": target}
    return run(SOURCE, *FLAGS, *flags, entry="marks", **job).textures["color0"]


def cells(counts, culled):
    (row, down), (column, across) = (
        np.divmod(axis + 0.5, size)
        for axis, size in zip(np.mgrid[: 4 * HEIGHT, : 4 * WIDTH], (HEIGHT, WIDTH), strict=True)
    )
    mark = 100 * row + column + 10 * (across / WIDTH + down / HEIGHT > 1)
    is_drawn = (column < np.array(counts)[row.astype(int)]) & (mark != culled)
    return np.dstack([mark, across / WIDTH, 0 * mark, 1 + 0 * mark]) * is_drawn[..., None]


def test_objects_launch_meshes(run):
    np.testing.assert_allclose(draw(run, [4, 0, 2, 3], 211), cells([4, 0, 2, 3], 211), atol=1e-5)


def test_with_sizes_compiled_in_and_bounds_guarded(vulkan):
    image = draw(vulkan.run, [1, 2, 3, 4], 0, "--fixed-sizes", "--guard-bounds", "--check")
    np.testing.assert_allclose(image, cells([1, 2, 3, 4], 0), atol=1e-5)


def test_a_mesh_needs_groups(device):
    target = {"color0": "size=4x4"}
    with pytest.raises(AssertionError, match="a mesh function takes --groups"):
        device.run(SOURCE, *FLAGS, "--vertices=3", entry="marks", textures=target)
