"""What Apple's compiler made of meshes and rays, and the Cornell box, against NumPy."""

import json

import numpy as np
import pytest
from PIL import Image

from harness import air, corpus, rays, tools
from harness.rays import Scene, instance, nearest

pytestmark = pytest.mark.usefixtures("recent_driver")


def test_the_crates_mesh(device):
    library, target = corpus.library("metal/mesh-shader"), {"color0": "size=32x32,fill=0:0:0:0"}
    job = {"entry": "fragment_function", "groups": 1, "textures": target}
    image = device.run(library, "--mesh=mesh_function", **job).textures["color0"]
    y, x = (np.mgrid[:32, :32] + 0.5) / 16
    expected = (np.abs(x - 1) < y / 2)[..., None] * np.array([25.5, 255, 25.5, 255])
    np.testing.assert_allclose(image, expected, atol=0.6)


def shoot(origins, ways, least=0.0, most=np.inf):
    ones = np.ones((len(ways), 1))
    return np.c_[origins * ones, least * ones, ways, np.reshape(most, (-1, 1)) * ones]


@pytest.mark.parametrize("has_sphere", [False, True])
def test_the_crates_ray_tracer(device, has_sphere):
    """A black ball's shadow on a floor, where no bounce adds light. Each Halton point is 1/base."""
    size, lamp, eye = 32, np.array([0.3, 2, 0.1]), np.array([0, 1.5, -3])
    right, up, forward = np.array([[0.5, 0, 0], [0, 0.45, 0.2], [0, -0.4, 0.9]])
    floor, ball = (
        np.float32([[[-3.1, 0, -2], [2.9, 0, -2.2], [0.13, 0, 4]]]),
        np.float32([[0, 0.5, 0, 0.4]]),
    )
    data = {(0, 0): "opaque=true,data=surface,data_stride=96", (1, 0): "data=ball,data_stride=32"}
    placed = np.concatenate([instance(0, mask=1), instance(1, mask=2)][: 1 + has_sphere])
    scene = Scene([[floor], [ball]], placed, data)

    def padded(*vectors):
        return np.c_[np.array(vectors), np.zeros(len(vectors))].astype("f4")

    buffers = scene.buffers() | {
        0: np.r_[np.uint32([size, size, 0, 1]), padded(eye, right, up, forward).view("u4").ravel()],
        2: placed,
        3: padded(lamp, [0, -1, 0], [0, 0, 0], [0, 0, 0], [4, 4, 4]),
        "surface": padded(*[[0, 1, 0]] * 3, *[[1, 0.5, 0.25]] * 3),
        "ball": np.float32([*ball[0, :3], 0.4**2, 0, 0, 0, 0.4]),
    }
    empty = f"format=rgba32f,size={size}x{size}"
    image = device.run(
        corpus.library("metal/raytracing"),
        *scene.flags(4),
        "--intersection-table=5=functions=sphereIntersectionFunction",
        entry="raytracingKernel",
        threads=(size, size),
        group=(8, 8),
        constants={0: 0, 1: has_sphere, 2: True},
        buffers=buffers,
        textures={0: np.ones((size, size), "u4"), 1: empty, 2: empty},
    ).textures[2]

    y, x = np.mgrid[:size, :size].reshape(2, -1, 1)
    ways = ((x + 1 / 2) / size * 2 - 1) * right + ((y + 1 / 3) / size * 2 - 1) * up + forward
    shot = shoot(eye, ways)
    hits = nearest(scene.candidates(shot), shot)
    is_floor = hits["kind"] == 1
    points = eye + ways * np.where(is_floor, hits["distance"], 0)[:, None]
    shadows = shoot(points + np.array([0, 1e-3, 0]), lamp - points, most=1)
    is_lit = is_floor & (nearest(scene.candidates(shadows), shadows)["kind"] == 0)
    assert (is_lit != is_floor).any() == has_sphere
    light = is_lit * 4 * lamp[1] ** 2 / ((lamp - points) ** 2).sum(1) ** 2
    expected = light[:, None] * [1, 0.5, 0.25]
    np.testing.assert_allclose(image[..., :3].reshape(-1, 3), expected, atol=1e-3)


def test_mitsubas_shapes(device, rng):
    """A sphere, and a disk, a cylinder and an ellipsoid that are each a unit shape, scaled."""
    names = "sphere", "disk", "cylinder", "ellipsoids"
    ball, scale = np.float32([[0.5, 0.4, -0.3, 0.3]]), np.float32([2, 3, 4])
    centres = np.float32([[-0.5, 0.5, 0.5], [0.3, -0.5, 0], [-0.5, -0.3, -0.5]])
    disk, cylinder, ellipsoid = (np.c_[np.diag(scale), -scale * centre] for centre in centres)
    shapes = {
        "b0": ball,
        "b1": disk,
        "b2": np.r_[cylinder, np.float32([[2, 1, 0, 0]])],
        "b3": ellipsoid,
    }
    everywhere = np.float32([[0, 0, 0, 2]])
    offsets = {(0, number): f"table_offset={number}" for number in range(4)}
    scene, shot = Scene([[everywhere] * 4], instance(0), offsets), rays.random_rays(rng)
    buffers = {0: shot, 1: np.zeros(len(shot), rays.RECORD), "lookup": np.uint32([1, 0, 0, 0, 0])}
    functions = ":".join(f"intersection_{name}" for name in names)
    hits = device.run(
        air.module(rays.intersector(table=True)),
        *scene.flags(),
        f"--link-library={corpus.library('mitsuba')}",
        f"--intersection-table=3=functions={functions},0=b0,1=b1,2=b2,3=b3,5=lookup",
        threads=len(shot),
        buffers=buffers | scene.buffers() | shapes,
    )[1]

    origins, ways = [(shot[:, :3] - centre) * scale for centre in centres], shot[:, 4:7] * scale
    unit, flat = np.array([0, 0, 0, 1]), np.array([1, 1, 0])
    to_plane = -origins[0][:, 2] / ways[:, 2]
    on_disk = np.linalg.norm(origins[0] + to_plane[:, None] * ways, axis=1) < 1
    walls = [
        sign * rays.meet_sphere(unit, origins[1] * flat, sign * ways * flat) for sign in (1, -1)
    ]
    walls = [np.where(np.abs(origins[1][:, 2] + t * ways[:, 2] - 1) < 1, t, np.inf) for t in walls]
    expected = np.array(
        [
            rays.meet_sphere(ball[0], shot[:, :3], shot[:, 4:7]),
            np.where(on_disk, to_plane, np.inf),
            np.minimum(*walls),
            rays.meet_sphere(unit, origins[2], ways),
        ]
    )
    is_hit = np.isfinite(expected.min(0))
    assert set(expected.argmin(0)[is_hit]) == {0, 1, 2, 3}
    np.testing.assert_array_equal(hits["geometry"], expected.argmin(0))
    np.testing.assert_allclose(hits["distance"], expected.min(0), atol=1e-3)


def test_the_cornell_box(vulkan, tmp_path):
    frame = tools.ROOT / "examples/cornell/frame.json"
    result = vulkan.submit([f"--frame={frame}", f"--save-texture=picture={tmp_path}/cornell.png"])
    assert result.status == "ok", result
    drawn, shown = (
        np.int16(Image.open(folder / "cornell.png")) for folder in (tmp_path, tools.ROOT / "docs")
    )
    points, indices, colours = (
        np.array(text.partition(":")[2].split(","), float).reshape(-1, 3)
        for text in json.loads(frame.read_text())["buffers"].values()
    )
    triangles = points[indices.astype(int)]
    scene = Scene([[triangles]], instance(0))
    y, x = np.mgrid[1:240:5, 1:240:5].reshape(2, -1)
    ways = np.c_[(x + 0.5) / 120 - 1, 1 - (y + 0.25) / 120, np.full(len(x), 3)]
    shot = shoot([0, 0, -4], ways)
    hits = nearest(scene.candidates(shot), shot)
    at = shot[:, :3] + ways * hits["distance"][:, None]
    a, b, c = triangles[hits["primitive"]].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a) * np.where(hits["front"], 1, -1)[:, None]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    total = 1.5
    for column, row in np.ndindex(4, 4):
        toward = np.array([column / 8 - 0.1875, 0.875, row / 8 - 0.1875]) - at
        is_lit = ~scene.candidates(shoot(at, toward, 2**-10, 1))["kind"].any(0)
        total += is_lit * (normals * toward).sum(1).clip(0) / ((toward**2).sum(1) + 0.5)
    expected = 255 * np.sqrt(colours[hits["primitive"] // 2] * total[:, None] * 3 / 32).clip(0, 1)
    # A ray that grazes an edge may go either way.
    assert (np.abs(drawn[y, x, :3] - expected).max(-1) < 1).mean() > 0.995
    assert (np.abs(drawn - shown).max(-1) <= 1).mean() > 0.995
