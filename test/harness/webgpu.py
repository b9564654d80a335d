"""Asks wgpu, with no optional feature and the default limits, whether it takes a module."""

import functools
import re
from pathlib import Path
from typing import Any

from harness import tools

#: wgpu takes no sizes from specialization constants.
OPTIONS = ["--target=webgpu", "--group-size=64", "--threadgroup-memory=0=8192"]

#: WebGPU's defaults for the limits that a module can exceed; wgpu would grant the adapter's.
LIMITS = {
    "max-storage-buffers-per-shader-stage": 8,
    "max-uniform-buffers-per-shader-stage": 12,
    "max-compute-workgroup-storage-size": 16384,
}


@functools.cache
def device() -> Any:
    import wgpu

    tools.select_driver()
    return wgpu.gpu.request_adapter_sync().request_device_sync(required_limits=LIMITS)


def objection(module: Path, is_kernel: bool) -> str:
    """Why wgpu rejects the module, or a kernel's pipeline; empty if it does not."""
    import wgpu

    try:
        shader = device().create_shader_module(code=module.read_bytes())
        if is_kernel:
            stage = {"module": shader, "entry_point": "main"}
            device().create_compute_pipeline(layout="auto", compute=stage)
    except wgpu.GPUError as error:
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        return "wgpu: " + re.sub(r"\[\d+\]", "[N]", " ".join(lines[-2:]))
    return ""
