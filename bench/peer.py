"""metal2vulkan 0.1.0, the translator to compare with. It is run, never linked or read."""

import os
import sys
from pathlib import Path

from bench import measure
from harness import tools

PROGRAM = tools.CACHE / "peer/bin/metal2vulkan"
#: The peer has given up on a kernel after this many seconds.
PATIENCE = 20
#: It compiles every kernel for groups of this size.
GROUP = 64


def translate(bitcode: Path, module: Path, timeout: float = PATIENCE) -> measure.Usage:
    if not PROGRAM.exists():
        print(f"Building metal2vulkan in {PROGRAM.parents[1]}", file=sys.stderr)
        install = "cargo", "install", "metal2vulkan", "--version", "0.1.0"
        tools.run(*install, "--root", PROGRAM.parents[1], timeout=None)
    os.environ["METAL2VULKAN_LLVM_DIS"] = str(tools.LLVM_BIN / "llvm-dis")
    os.environ["METAL2VULKAN_SPIRV_VAL"] = "/usr/bin/spirv-val"
    os.environ["METAL2VULKAN_REPRO_DIR"] = str(tools.BUILD / "bench/peer-failures")
    return measure.usage(PROGRAM, bitcode, module, timeout=timeout)
