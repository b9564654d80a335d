import os
import sys
from pathlib import Path

import pytest

from harness import tools


@pytest.fixture(autouse=True)
def as_a_user(tmp_path, monkeypatch):
    """In an empty folder, with the build's commands and this Python on the path."""
    monkeypatch.chdir(tmp_path)
    folders = tools.BUILD / "bin", Path(sys.executable).parent, tools.LLVM_BIN
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)), prepend=os.pathsep)
    monkeypatch.setenv("AIR_LLVM_TOOLS", str(tools.LLVM_BIN))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    Path("examples").symlink_to(tools.ROOT / "examples")


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    """The flag that loads Faults.cpp."""
    library = tmp_path_factory.mktemp("plugin") / "libFaults.so"
    includes = (f"-I{root}/include" for root in (tools.ROOT, tools.BUILD, tools.LLVM_BIN.parent))
    flags = "-std=c++20", "-DNDEBUG", "-shared", "-fPIC", "-w", *includes
    tools.run(
        tools.LLVM_BIN / "clang++", *flags, Path(__file__).parent / "Faults.cpp", "-o", library
    )
    return f"--load-pass-plugin={library}"
