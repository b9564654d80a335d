"""SPIR-V from glslang and spirv-as, and what air-opt makes of it."""

import json
from pathlib import Path
from typing import Any

from harness import tools


def build(source: Path, folder: Path, *flags: str, optimize: bool = False) -> Path:
    """The module of a GLSL or assembly file; by default for Vulkan 1.2."""
    module = folder / f"{source.name}.spv"
    if source.suffix == ".spvasm":
        tools.run("spirv-as", "--target-env", "vulkan1.1", source, "-o", module)
    else:
        tools.run(
            "glslangValidator", *(flags or ("--target-env", "vulkan1.2")), source, "-o", module
        )
    if optimize:
        tools.run("spirv-opt", "--scalar-block-layout", "-O", module, "-o", module)
    return module


def shader(folder: Path, name: str, text: str, optimize: bool = False) -> Path:
    """The suffix of `name` gives the stage."""
    source = folder / name
    source.write_text(f"#version 450\n{text}")
    return build(source, folder, optimize=optimize)


def kernel(text: str, folder: Path, optimize: bool = False) -> Path:
    return shader(folder, "kernel.comp", text, optimize)


def translate(source: Path, output: Path, *flags: object) -> Any:
    """Runs air-opt, and returns the reflection, which is also beside the output."""
    reflection = output.with_suffix(".json")
    tools.air_opt(source, *flags, "-o", output, f"--reflect={reflection}")
    return json.loads(reflection.read_text())
