"""Post-tessellation functions. A surface has u squared in red, which shows where edges are cut."""

import numpy as np
import pytest

from harness import air, stages

SIZE = 64
CENTRES = (np.arange(SIZE) + 0.5) / SIZE
#: u goes right and v goes down.
SQUARE = np.float32([[-1, 1], [1, 1], [1, -1], [-1, -1]])
LAYOUT = "--stage-in=0=0:float2:0:8", "--stage-in=1=1:float:0:4"


def draw(device, domain, factors, *flags, points=SQUARE, size=(SIZE, SIZE), buffers=None):
    source = air.module(stages.patch_function(domain), stages.SHADE)
    given = {"v0": points, "v1": np.float32([5, 6, 7, 8]), "factors": np.float16(factors)}
    target = {"color0": "format=rgba32f,size={}x{},fill=-1:-1:-1:-1".format(*size)}
    flags = "--vertex=surface", "--patches=1", *LAYOUT, *flags
    job = {"entry": "shade", "buffers": given | (buffers or {}), "textures": target}
    return device.run(source, *flags, **job).textures["color0"]


def chords(segments):
    cuts = np.linspace(0, 1, segments + 1)
    return np.interp(CENTRES, cuts, cuts**2)


@pytest.mark.parametrize(
    ("flags", "factor", "segments"),
    [
        ([], 1, 1),
        ([], 2.5, 4),
        ([], 40, 16),
        (["--max-factor=2"], 5, 2),
        (["--partition=integer"], 2.5, 3),
        (["--partition=integer", "--scale-factors", "--factor-scale=2"], 2.5, 5),
        (["--partition=fractional_odd"], 3, 3),
        (["--partition=fractional_odd", "--max-factor=4"], 9, 3),
        (["--partition=fractional_even"], 1, 2),
        (["--partition=fractional_even"], 6, 6),
        (["--partition=fractional_even", "--max-factor=5"], 9, 4),
    ],
)
def test_a_quad_is_cut_evenly(device, flags, factor, segments):
    image = draw(device, "quad", [factor] * 6, *flags)
    np.testing.assert_allclose(image[..., 0], np.tile(chords(segments), (SIZE, 1)), atol=3e-4)
    np.testing.assert_allclose(image[..., 1].T, np.tile(CENTRES, (SIZE, 1)), atol=3e-4)
    np.testing.assert_allclose(image[..., 2:], np.broadcast_to([5, 0], (SIZE, SIZE, 2)), atol=1e-5)


@pytest.mark.parametrize(("mode", "factor", "segments"), [("odd", 3.5, 5), ("even", 2.5, 4)])
def test_fractional_segments(device, mode, factor, segments):
    """Two are shorter, and a device chooses which. Each has the slope of its middle, doubled."""
    image = draw(device, "quad", [factor] * 6, f"--partition=fractional_{mode}", size=(1024, 4))
    slopes = np.diff(image[1, :, 0].astype(float)) * 1024
    runs = np.split(slopes, np.flatnonzero(np.abs(np.diff(slopes)) > 0.01) + 1)
    lengths = sorted(len(run) / 1024 for run in runs if len(run) > 2)
    assert len(lengths) == segments and lengths[1] < lengths[2] - 0.05
    np.testing.assert_allclose(lengths[:2], lengths[0], atol=0.003)
    np.testing.assert_allclose(lengths[2:], 1 / factor, atol=0.04)


def test_each_edge_has_its_own_factor(device):
    image = draw(device, "quad", [1, 3, 1, 5, 2, 2], "--partition=integer", size=(SIZE, 2048))
    np.testing.assert_allclose(image[0, :, 0], chords(3), atol=1e-3)
    np.testing.assert_allclose(image[-1, :, 0], chords(5), atol=1e-3)
    np.testing.assert_allclose(image[1024, :, 0], chords(2), atol=1e-3)


@pytest.mark.parametrize("inside", [1, 3, 4])
def test_a_triangle(device, inside):
    corners = np.float32([[1, 1], [-1, -1], [-1, 1]])
    flags = ("--partition=integer",)
    image = draw(device, "triangle", [2, 3, 5, inside], *flags, points=corners, size=(SIZE, 2048))
    is_inside = CENTRES + (np.arange(2048)[:, None] + 0.5) / 2048 < 1
    np.testing.assert_array_equal(image[..., 2] > 0, is_inside)
    np.testing.assert_allclose(image[0, :, 0], chords(3), atol=1e-3)


@pytest.mark.parametrize("domain", ["quad", "triangle"])
@pytest.mark.parametrize("winding", ["clockwise", "counter_clockwise"])
def test_winding(device, domain, winding):
    """Metal's clockwise is so on the screen when v goes up."""
    points = SQUARE[::-1] if domain == "quad" else np.float32([[1, -1], [-1, 1], [-1, -1]])
    image = draw(
        device, domain, [3] * 6, f"--patch-winding={winding}", "--cull=back", points=points
    )
    assert (image[-1, 0, 2] > 0) == (winding == "clockwise")


def columns(count):
    """Quads side by side."""
    return np.concatenate(
        [(SQUARE + np.array([2 * n + 1, 0])) / [count, 1] - [1, 0] for n in range(count)]
    ).astype("f4")


def test_factors_and_data_for_each_patch(device):
    factors = np.repeat([[1], [2], [4], [2]], 6, axis=1).astype(float)
    factors[1, 2], factors[3, 0] = 0, np.nan
    flags = "--patches=4", "--factor-step=patch"
    row = draw(device, "quad", factors, *flags, points=columns(4), size=(4 * SIZE, 2))[0]
    gone = np.full(SIZE, -1)
    np.testing.assert_allclose(row[:, 0], np.r_[chords(1), gone, chords(4), gone], atol=3e-4)
    np.testing.assert_allclose(row[::SIZE, 2:], [[5, 0], [-1, -1], [7, 2], [-1, -1]], atol=1e-5)


def test_instances_and_the_first_patch(device):
    factors = np.repeat([[0], [0], [0], [0], [2], [4]], 6, axis=1)
    flags = "--factor-step=patch_and_instance", "--factor-stride=24", "--instances=3"
    flags += "--patches=2", "--base-vertex=1"
    row = draw(device, "quad", factors, *flags, points=columns(3), size=(3 * SIZE, 2))[0]
    np.testing.assert_allclose(row[SIZE:, 0], np.r_[chords(2), chords(4)], atol=3e-4)
    np.testing.assert_allclose(row[::SIZE, 2:], [[-1, -1], [6, 17], [7, 18]], atol=1e-5)


@pytest.mark.parametrize("type", ["u16", "u32"])
def test_indexed_control_points(device, rng, type):
    order = rng.permutation(8)
    indices = {"control_point_indices": np.argsort(order).astype(f"uint{type[1:]}")}
    flags = "--patches=2", f"--control-point-indices={type}"
    job = {"points": columns(2)[order], "size": (2 * SIZE, 2), "buffers": indices}
    row = draw(device, "quad", [2] * 6, *flags, **job)[0]
    np.testing.assert_allclose(row[:, 0], np.tile(chords(2), 2), atol=3e-4)
