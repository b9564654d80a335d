"""Counts of valid entries, which must not drop; scripts/corpus counts the whole corpus."""

import filecmp

import pytest

from harness import census, corpus, tools

#: The entries that use ray tracing or mesh shading.
NOT_IN_MSL = {"raytracingKernel", "sphereIntersectionFunction", "mesh_function"}
#: The entries outside MLX and PyTorch.
OTHERS = 284


def refused(outcomes):
    assert not any(outcome.broken for outcome in outcomes), census.report(outcomes)
    return {outcome.name for outcome in outcomes if outcome.reason}


def test_every_package_and_the_mlx_sample(tmp_path):
    outcomes = census.take(corpus.PACKAGES.keys() - {"mlx26", "torch"}, tmp_path, every=40)
    assert len(outcomes) == OTHERS + 432
    assert refused(outcomes) == set(), census.report(outcomes)


@pytest.mark.parametrize(("package", "count"), [("torch", 145), ("mlx26", 127)])
def test_a_sample_of_the_packages_with_tensors(package, count, tmp_path):
    outcomes = census.take([package], tmp_path, every=149)
    assert len(outcomes) == count
    assert refused(outcomes) == set(), census.report(outcomes)


@pytest.mark.parametrize(
    "options",
    [
        "--buffers=words",
        "--buffers=addresses --target=vulkan1.3",
        "--guard-bounds --target=vulkan1.1",
        "--guard-bounds --buffers=addresses",
        "--subgroup-size=8",
        "--subgroup-size=64",
        "--uniform-buffers --buffer-offset-alignment=4",
    ],
)
def test_lowering_options(options, tmp_path):
    outcomes = census.take(["mlx"], tmp_path, options.split(), every=211)
    assert refused(outcomes) == set(), census.report(outcomes)


def test_graphics_give_msl(tmp_path):
    outcomes = census.take(["metal", "gfx", "sdl"], tmp_path, ["--emit=msl"])
    assert refused(outcomes) == NOT_IN_MSL, census.report(outcomes)


def test_output_does_not_depend_on_the_jobs(tmp_path):
    entries = [f"--entry={name}" for name in corpus.mlx_sample()[::10]]
    for jobs in (1, 3):
        tools.air_opt(
            corpus.library("mlx"), *entries, f"--out-dir={tmp_path / str(jobs)}", f"-j{jobs}"
        )
    names = [path.name for path in (tmp_path / "1").iterdir()]
    assert len(names) == 2 * len(entries) + 1
    assert filecmp.cmpfiles(tmp_path / "1", tmp_path / "3", names, shallow=False)[0] == names
