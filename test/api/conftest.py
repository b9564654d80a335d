import pytest

from harness import tools


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where the build is installed."""
    folder = tmp_path_factory.mktemp("prefix")
    tools.run("cmake", "--install", tools.BUILD, "--prefix", folder)
    return folder
