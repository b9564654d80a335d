"""NumPy arrays on their way to a run and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from air_opt.errors import RunError
from air_opt.flags import to_text

Array = NDArray[Any]
#: A slot, or another of air-run's keys.
Key = int | str
#: An array, a NumPy scalar, bytes, or air-run's DATA.
Data = Array | np.generic | bytes | str
#: An array, air-run's text for a texture, or that text's properties and an array for each level.
Texture = Array | str | tuple[Any, ...]
NativeArray = tuple[bytes, str, Sequence[int]]
Setting = tuple[str, NativeArray | None]


@dataclass(frozen=True, eq=False)
class RunResult:
    """What a run left behind. `result[key]` is a buffer."""

    #: "ok", or after a check "equal" or "unwritten".
    status: str
    buffers: dict[Key, Array]
    #: The first level of each texture and render target.
    textures: dict[Key, Array]
    #: The Vulkan device's name; empty for the reference.
    device: str
    times_ms: list[float]

    def __getitem__(self, key: Key) -> Array:
        return self.buffers[key]


def to_bytes(name: str, data: Array | np.generic) -> bytes:
    if not isinstance(data, np.ndarray | np.generic):
        raise RunError(f"{name}: expected an array or a NumPy scalar, such as np.uint32(1)")
    dtype = data.dtype
    if dtype.name in ("float64", "complex128") or dtype.hasobject or not dtype.isnative:
        raise RunError(f"{name}: Metal has no {dtype}; convert the array with astype")
    return data.tobytes()


def _to_native(flag: str, data: Data) -> Setting:
    if isinstance(data, str):
        return flag + data, None
    if isinstance(data, bytes):
        return flag, (data, "", ())
    contents, dtype = to_bytes(flag.rstrip("="), data), data.dtype
    element = f"{dtype.kind}{8 * dtype.itemsize}"
    element = {"bfloat16": "bf16", "complex64": "f32", "bool": "u8"}.get(dtype.name, element)
    return flag, (contents, element, data.shape)


def to_settings(
    buffers: Mapping[Key, Data], textures: Mapping[Key, Texture], indices: Data | None
) -> list[Setting]:
    settings = [_to_native(f"buffer={key}=", data) for key, data in buffers.items()]
    for key, texture in textures.items():
        properties, *levels = texture if isinstance(texture, tuple) else ("", texture)
        for level, data in enumerate(levels):
            start = f"level={level}" if level else properties
            settings.append(_to_native(f"texture={key}={start}{',' if start else ''}", data))
    return settings if indices is None else [*settings, _to_native("indices=", indices)]


def to_effect_settings(images: Sequence[Data], arguments: Mapping[str, object]) -> list[Setting]:
    settings = [_to_native("image=", image) for image in images]
    for name, value in arguments.items():
        data = value if isinstance(value, np.ndarray | bytes) else to_text(value)
        settings.append(_to_native(f"argument={name}=", data))
    return settings


def to_arrays(native: Mapping[str, NativeArray], given: Mapping[Key, object]) -> dict[Key, Array]:
    """Under the keys that were given. A buffer keeps the type and the shape that it had."""
    arrays = {}
    for key, original in given.items():
        if str(key) not in native:
            continue
        data, element, shape = native[str(key)]
        if isinstance(original, np.ndarray | np.generic) and original.nbytes == len(data):
            array = np.frombuffer(data, original.dtype).reshape(original.shape)
        else:
            dtype = np.dtype("u2" if element == "bf16" else f"{element[0]}{int(element[1:]) // 8}")
            array = np.frombuffer(data, dtype, len(data) // dtype.itemsize).reshape(shape or -1)
        arrays[key] = array.copy()
    return arrays
