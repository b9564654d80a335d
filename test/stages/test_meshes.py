"""Object and mesh functions: payloads, per-primitive data and culling."""

import numpy as np
import pytest

from harness import air, stages, tools

pytestmark = pytest.mark.usefixtures("recent_driver")

SOURCE = air.module(stages.OBJECT, stages.MESH, stages.MARKS)
#: A cell is not square, so that no pixel's centre lies on its diagonal.
WIDTH, HEIGHT = 8, 4
FLAGS = "--mesh=cells", "--object=launch", "--object-group-size=8"


def draw(run, counts, culled, *flags, source=SOURCE):
    buffers = {"o0": np.uint32(counts), "m0": np.uint32([culled])}
    target = {"color0": f"format=rgba32f,size={4 * WIDTH}x{4 * HEIGHT},fill=0:0:0:0"}
    job = {"groups": len(counts), "group": 4, "buffers": buffers, "textures": target}
    return run(source, *FLAGS, *flags, entry="marks", **job).textures["color0"]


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


def test_a_pointer_in_the_payload(device):
    """It leads to the counts, whose first is then the mark that is culled, in place of 0."""
    hand_on = "store ptr addrspace(1) %counts, ptr addrspace(6) %end\n  call void @air.set_thr"
    end = "%end = getelementptr i8, ptr addrspace(6) %payload, i32 32\n  "
    take = "%handed = load ptr addrspace(1), ptr addrspace(6) %end\n  %right ="
    source = SOURCE.replace("  call void @air.set_thr", end + hand_on)
    source = source.replace("%right =", end + take).replace("i32 32, !", "i32 40, !")
    source = source.replace(
        "load i32, ptr addrspace(1) %culled", "load i32, ptr addrspace(1) %handed"
    )
    image = draw(device.run, [4, 2, 3, 4], 0, source=source)
    np.testing.assert_allclose(image, cells([4, 2, 3, 4], 4), atol=1e-5)


def test_a_payload_has_no_pointer_into_itself(cpu):
    own = "store ptr addrspace(6) %payload, ptr addrspace(6) %payload\n  call void @air.set_thr"
    source = cpu.file(SOURCE.replace("call void @air.set_thr", own))
    assert "leads to a buffer" in tools.refusal(source, "--entry=launch", "--emit=spirv")


def test_a_payload_needs_its_object_function(vulkan):
    job = {
        "groups": 1,
        "group": 4,
        "buffers": {"m0": "zeros:4"},
        "textures": {"color0": "size=4x4"},
    }
    with pytest.raises(AssertionError, match="needs an object function"):
        vulkan.run(SOURCE, "--mesh=cells", entry="marks", **job)


def test_a_culled_line(vulkan):
    lines = SOURCE.replace("air.triangle", "air.line")
    lines = lines.replace("<i8 0, i8 1, i8 2, i8 2>", "<i8 0, i8 3, i8 1, i8 2>")
    whole, culled = (draw(vulkan.run, [1], mark, source=lines)[..., 3].sum() for mark in (999, 0))
    assert 0 < culled < whole


@pytest.mark.parametrize(
    ("limit", "entry"),
    [
        ("maxMeshOutputPrimitives", "cells"),
        ("maxMeshWorkGroupInvocations", "cells"),
        ("maxMeshSharedMemorySize", "cells"),
        ("maxTaskWorkGroupInvocations", "launch"),
        ("maxTaskPayloadAndSharedMemorySize", "launch"),
    ],
)
def test_the_devices_limits(limit, entry, cpu):
    device = f"--device-profile={{vulkan1.3 meshShader taskShader VK_EXT_mesh_shader {limit}=2}}"
    flags = f"--entry={entry}", "--group-size=4", "--emit=spirv", device
    assert f"the device's {limit} is 2" in tools.refusal(cpu.file(SOURCE), *flags)


def test_a_meshs_fragment_function_needs_vulkan_1_2(cpu):
    flags = "--entry=marks", "--link-vertex=cells", "--target=vulkan1.1", "--emit=spirv"
    assert "and Vulkan 1.2" in tools.refusal(cpu.file(SOURCE), *flags)


def test_a_mesh_needs_groups(device):
    target = {"color0": "size=4x4"}
    with pytest.raises(AssertionError, match="a mesh function takes --groups"):
        device.run(SOURCE, *FLAGS, "--vertices=3", entry="marks", textures=target)
