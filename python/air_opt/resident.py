"""Arrays that stay on a Vulkan device, and kernels that are built once."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from air_opt import _native
from air_opt.errors import RunError
from air_opt.flags import to_flags
from air_opt.library import Library, _encode, _inputs, _pass_flags
from air_opt.running import Array, Data, Key, Setting, to_bytes, to_settings

Size = int | Sequence[int]


def _settings(**options: object) -> list[Setting]:
    return [(flag, None) for flag in to_flags(options)]


@dataclass(frozen=True, eq=False)
class DeviceArray:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    _device: _native.Device = field(repr=False)
    _buffer: _native.Buffer = field(repr=False)

    def read(self) -> Array:
        data = self._device.read(self._buffer)
        return np.frombuffer(data, self.dtype).reshape(self.shape).copy()

    def write(self, array: Array) -> None:
        data = to_bytes("array", array)
        if (array.shape, array.dtype) != (self.shape, self.dtype):
            raise RunError(
                f"expected {self.dtype} of shape {self.shape}, not {array.dtype} of {array.shape}"
            )
        self._device.write(self._buffer, data)


@dataclass(frozen=True, eq=False)
class Dispatch:
    """A kernel with its arguments and its grid, for `Device.run`."""

    entry: str
    _dispatch: _native.Dispatch = field(repr=False)


@dataclass(frozen=True, eq=False)
class Kernel:
    entry: str
    _device: _native.Device = field(repr=False)
    _kernel: _native.Kernel = field(repr=False)

    def bind(
        self,
        arguments: Mapping[Key, DeviceArray | Data | None] | Sequence[DeviceArray | Data | None],
        *,
        threads: Size | None = None,
        groups: Size | None = None,
    ) -> Dispatch:
        """What is no `DeviceArray` is copied to the device now, and never back."""
        pairs = arguments.items() if isinstance(arguments, Mapping) else enumerate(arguments)
        resident: dict[str, _native.Buffer] = {}
        copied: dict[Key, Data] = {}
        for key, data in pairs:
            if isinstance(data, DeviceArray):
                resident[str(key)] = data._buffer
            elif data is not None:
                copied[key] = data
        settings = to_settings(copied, {}, None) + _settings(threads=threads, groups=groups)
        return Dispatch(self.entry, self._device.create_dispatch(self._kernel, settings, resident))


def _natives(steps: Iterable[Dispatch]) -> list[_native.Dispatch]:
    listed = list(steps)
    if not all(isinstance(step, Dispatch) for step in listed):
        raise RunError("expected the dispatches that Kernel.bind gives")
    return [step._dispatch for step in listed]


class Device:
    """The best Vulkan device whose name holds `adapter`. `timeout` is in seconds, for each wait."""

    def __init__(self, adapter: str = "", *, validate: bool = False, timeout: int = 60) -> None:
        settings = _settings(adapter=adapter or None, validate=validate or None, timeout=timeout)
        self._device = _native.Device(settings)
        self.name = self._device.name()

    def array(self, array: Array) -> DeviceArray:
        """A copy of `array` on the device."""
        buffer = self._device.create_buffer(to_bytes("array", array))
        return DeviceArray(array.shape, array.dtype, self._device, buffer)

    def zeros(self, shape: Size, dtype: DTypeLike) -> DeviceArray:
        return self.array(np.zeros(shape, dtype))

    def kernel(
        self,
        library: Library,
        entry: str = "",
        *,
        group_size: Size = 1,
        threadgroup_memory: Mapping[int, int] | None = None,
        link_libraries: Sequence[Library] = (),
        passes: Sequence[str] | str = (),
        **options: object,
    ) -> Kernel:
        """Compiles for this device. Other keywords are air-opt's options."""
        if "emit" in options:
            raise RunError("emit: a device runs only SPIR-V")
        settings = _settings(group_size=group_size, threadgroup_memory=threadgroup_memory)
        flags = [*to_flags(options), *_pass_flags(passes)]
        kernel, notes = self._device.create_kernel(
            library._input, _encode(entry), flags, settings, _inputs(link_libraries)
        )
        for note in notes.decode(errors="replace").splitlines():
            warnings.warn(note, stacklevel=2)
        return Kernel(entry, self._device, kernel)

    def run(self, steps: Iterable[Dispatch]) -> None:
        """Runs them in turn, each on the results of those before, and waits."""
        self._device.run(_natives(steps), 0)

    def time(self, steps: Iterable[Dispatch], repeats: int = 10) -> list[float]:
        """Runs them that often, and gives the device's milliseconds for each round."""
        if repeats not in range(1, 10_001):
            raise RunError("repeats: expected 1 to 10,000")
        return self._device.run(_natives(steps), int(repeats))
