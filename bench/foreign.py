"""SPIR-V that air-opt did not make: GLSL twins and the peer's output, kept in the build folder."""

import json
from pathlib import Path

from bench import peer
from bench.workloads import Workload
from harness import corpus, mlx, tools
from harness.runner import Result, Runner

FOLDER = tools.BUILD / "bench"
FEATURES = ["shaderInt8", "shaderInt16", "shaderInt64", "shaderFloat16"]
FEATURES += ["storageBuffer8BitAccess", "storageBuffer16BitAccess", "shaderSubgroupExtendedTypes"]


def glsl(source: str, name: str, *macros: str) -> Path:
    module = FOLDER / f"{name}.spv"
    if not module.exists():
        FOLDER.mkdir(exist_ok=True)
        path = tools.ROOT / "bench/twins" / source
        tools.run("glslangValidator", "--target-env", "vulkan1.2", *macros, path, "-o", module)
    return module


def split_records() -> Path:
    return glsl("split_records.comp", "split-records")


def wide_records() -> Path:
    return glsl("wide_records.comp", "wide-records")


def twin(workload: Workload) -> Path | None:
    if not workload.twin:
        return None
    floats, prefix = ("vec2", "") if workload.inputs[0].itemsize == 4 else ("vec4", "f16")
    macros = [f"-DT={prefix}{floats}", f"-DF={floats}", f"-DRESULT={workload.twin}"]
    macros.append(f"-DOUT={workload.dispatch.output}")
    return glsl("elementwise.comp", f"twin-{workload.dispatch.entry}", *macros)


def peers(workload: Workload) -> Path | None:
    """None if the peer cannot translate the kernel; it takes every function constant as zero."""
    module = FOLDER / f"peer-{workload.narrow.entry}.spv"
    if not module.exists():
        FOLDER.mkdir(exist_ok=True)
        bitcode = module.with_suffix(".air")
        tools.air_opt(corpus.library("mlx"), f"--entry={workload.narrow.entry}", "-o", bitcode)
        if peer.translate(bitcode, module).status:
            module.write_bytes(b"")
    return module if module.stat().st_size else None


def run(runner: Runner, module: Path, dispatch: mlx.Dispatch, group: int, *flags: str) -> Result:
    """Runs a module that has buffer n at binding n, and a fixed group size."""
    job = dispatch.job
    slots = [slot for slot, data in enumerate(job["buffers"]) if data is not None]
    common = {"kind": "buffer", "descriptor": "storage_buffer", "set": 0, "used": True}
    reflection = {
        "version": 1,
        "stage": "kernel",
        "entry_point": "main",
        "features": [*FEATURES, "variablePointersStorageBuffer"],
        "group_size": {"fixed": [group, 1, 1]},
        "resources": [{**common, "slot": n, "binding": n, "written": True} for n in slots],
    }
    path = runner.folder / "reflection.json"
    path.write_text(json.dumps(reflection))
    groups = job.get("groups") or job["threads"] // group
    flags = (f"--reflection={path}", *flags)
    sizes = {"groups": groups, "group": group}
    return runner.run(
        module, *flags, buffers=job["buffers"], expect=None, only=dispatch.output, **sizes
    )
