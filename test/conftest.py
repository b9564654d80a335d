"""Fixtures for every test."""

import zlib

import numpy as np
import pytest

from harness import tools
from harness.runner import Runner

tools.select_driver()


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run every case where CI takes a sample")


@pytest.fixture(scope="session")
def full(request):
    return request.config.getoption("--full")


@pytest.fixture(scope="session")
def runners():
    with Runner("cpu") as cpu, Runner("vulkan") as vulkan:
        yield {"cpu": cpu, "vulkan": vulkan}


def _in_folder(runner, folder):
    runner.folder = folder
    return runner


@pytest.fixture
def cpu(runners, tmp_path):
    """The reference."""
    return _in_folder(runners["cpu"], tmp_path)


@pytest.fixture
def vulkan(runners, tmp_path):
    """Lavapipe, or the native device, under the validation layer."""
    return _in_folder(runners["vulkan"], tmp_path)


@pytest.fixture(params=["cpu", "vulkan"])
def device(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=tools.STRATEGIES)
def strategy(request):
    """The flag of each buffer strategy."""
    return f"--buffers={request.param}"


@pytest.fixture(params=["cpu", *tools.STRATEGIES])
def run(request):
    """`Runner.run` on the reference, and on Vulkan under each buffer strategy."""
    if request.param == "cpu":
        return request.getfixturevalue("cpu").run
    vulkan = request.getfixturevalue("vulkan")
    return lambda *flags, **job: vulkan.run(*flags, f"--buffers={request.param}", **job)


@pytest.fixture
def recent_driver():
    if tools.OLD_LAVAPIPE:
        pytest.skip("needs a newer lavapipe than Debian 12's: put micromamba on the path")


@pytest.fixture
def rng(request):
    """Random numbers seeded by the test's name."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
