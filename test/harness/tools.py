"""Where the tools are, and which Vulkan driver they meet."""

import functools
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("AIR_BUILD_DIR", ROOT / "build")).resolve()
CACHE = Path(os.environ.get("AIR_CACHE_DIR", Path.home() / ".cache/air-opt"))
AIR_OPT = BUILD / "bin/air-opt"
AIR_RUN = BUILD / "bin/air-run"
LLVM_BIN = Path(os.environ.get("AIR_LLVM_BIN", "/usr/lib/llvm-22/bin"))

#: A recent validation layer with its C++ library, where it is installed.
_RECENT_LAYER = CACHE / "toolchain/layer"

#: The distribution's validator and, where it is installed, a recent one.
VALIDATORS = ["spirv-val", *map(str, CACHE.glob("vulkan/bin/spirv-val"))]

#: AIR_TEST_DEVICE=native leaves the choice of device to air-run; the default is lavapipe.
NATIVE = os.environ.get("AIR_TEST_DEVICE") == "native"
_RECENT_LAVAPIPE = sorted(CACHE.glob("vulkan/share/vulkan/icd.d/lvp_icd*.json"))
#: Mesa 22.3 cuts long loops short, and cannot index texture arrays or read without a format.
OLD_LAVAPIPE = not NATIVE and not _RECENT_LAVAPIPE

STRATEGIES = ("views", "words", "addresses")


def select_driver() -> None:
    """Makes lavapipe the only Vulkan device of this process and its children."""
    drivers = _RECENT_LAVAPIPE or sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if drivers and not NATIVE:
        os.environ["VK_DRIVER_FILES"] = os.environ["VK_ICD_FILENAMES"] = str(drivers[0])
        # Lavapipe's LLVM takes minutes to optimize some kernels that run for microseconds.
        os.environ.setdefault("GALLIVM_PERF", "nopt")


def validating_environment() -> dict[str, str]:
    """For a new process that loads the layer. One that runs already has another C++ library."""
    select_driver()
    if not _RECENT_LAYER.is_dir():
        return dict(os.environ)
    libraries = filter(None, [str(_RECENT_LAYER), os.environ.get("LD_LIBRARY_PATH")])
    return {
        **os.environ,
        "VK_LAYER_PATH": str(_RECENT_LAYER),
        # One process runs many jobs, and the layer would tire of a message.
        "VK_LAYER_DUPLICATE_MESSAGE_LIMIT": "0",
        "LD_LIBRARY_PATH": ":".join(libraries),
    }


def run(
    *command: object, stdin: str | None = None, status: int | None = 0, timeout: float | None = 300
) -> subprocess.CompletedProcess[str]:
    """Runs a program. Raises unless it exits with `status`; None accepts any."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, input=stdin, capture_output=True, text=True, errors="replace", timeout=timeout
    )
    if status is not None and done.returncode != status:
        raise AssertionError(
            f"{' '.join(words)[:2000]}\nexited with {done.returncode}, not {status}:\n"
            f"{done.stdout[-2000:]}{done.stderr[-4000:]}"
        )
    return done


@functools.cache
def has_cooperative_matrices() -> bool:
    """Whether the build and the device both have them."""
    probe = AIR_OPT, ROOT / "examples/saxpy.ll", "--cooperative-matrices", "--emit=mlir"
    return not OLD_LAVAPIPE and run(*probe, status=None).returncode == 0


def air_opt(*arguments: object, stdin: str | None = None) -> str:
    """What air-opt prints; it must succeed."""
    return run(AIR_OPT, *arguments, stdin=stdin).stdout


def refusal(*arguments: object, stdin: str | None = None) -> str:
    """air-opt's diagnostics; it must exit with status 1."""
    return run(AIR_OPT, *arguments, stdin=stdin, status=1).stderr


def validate(module: Path, environment: str = "vulkan1.2") -> None:
    """Raises unless every validator accepts the SPIR-V."""
    for validator in VALIDATORS:
        run(validator, "--target-env", environment, module)


def disassemble(module: Path) -> str:
    return run("spirv-dis", module).stdout
