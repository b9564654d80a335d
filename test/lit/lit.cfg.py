"""Tests of single passes and of the tool, for lit."""

import os
from pathlib import Path

import lit.formats

config = globals()["config"]
source = Path(__file__).parent
build = Path(os.environ.get("AIR_BUILD_DIR", source.parents[1] / "build"))
llvm_tools = os.environ.get("AIR_LLVM_TOOLS", "/usr/lib/llvm-22/bin")

config.name = "air-opt"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "test/lit")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), llvm_tools, os.environ["PATH"]])
# For the tests that air-reduce writes, which may run on a device.
config.environment.update({k: v for k, v in os.environ.items() if k.startswith("VK_")})

toolchain = (build / "include/AirDialect/Toolchain.h").read_text()
if "#define AIR_HAS_COOPERATIVE_MATRICES 1" in toolchain:
    config.available_features.add("cooperative-matrices")

# For scripts/skip-each-pass.
if skipped := globals()["lit_config"].params.get("skip"):
    config.substitutions.append((r"(?<![\w/.-])air-opt(?= )", f"air-opt --skip-pass={skipped}"))
