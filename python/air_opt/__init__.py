"""Translates Metal shaders to SPIR-V and MSL, and runs them on NumPy arrays."""

from air_opt import _native
from air_opt.device import DeviceProfile
from air_opt.errors import CompileError, DeadlineError, Error, RunError
from air_opt.library import Entry, Library, Pipeline, Shader, run_passes
from air_opt.reflection import Reflection
from air_opt.report import Remark
from air_opt.resident import Device, DeviceArray, Dispatch, Kernel
from air_opt.running import RunResult

__version__: str = _native.version
__all__ = [
    "CompileError",
    "DeadlineError",
    "Device",
    "DeviceArray",
    "DeviceProfile",
    "Dispatch",
    "Entry",
    "Error",
    "Kernel",
    "Library",
    "Pipeline",
    "Reflection",
    "Remark",
    "RunError",
    "RunResult",
    "Shader",
    "run_passes",
]
