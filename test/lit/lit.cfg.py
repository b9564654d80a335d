"""Tests of single passes and of the tool, for lit."""

import os
from pathlib import Path

import lit.formats

config = globals()["config"]
source = Path(__file__).parent
build = Path(os.environ.get("AIR_BUILD_DIR", source.parents[1] / "build"))

config.name = "air-opt"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "test/lit")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), "/usr/lib/llvm-22/bin", os.environ["PATH"]]
)
