"""The time of `airCompile`, as a host that has loaded libAirOpt.so sees it."""

import ctypes
import time
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

from harness import tools


class OpenInfo(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("bytes", c_char_p), ("count", c_size_t), ("helper", c_char_p))


class CompileInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("entry", c_char_p),
        ("options", ctypes.POINTER(c_char_p)),
        ("count", c_size_t),
        # The members from `vertexLibrary` on, all zero.
        ("rest", c_void_p * 5),
    )


def milliseconds(path: Path, entries: Sequence[str], options: Sequence[str]) -> list[float]:
    api = ctypes.CDLL(str(tools.BUILD / "lib/libAirOpt.so"))
    data, library, result = path.read_bytes(), c_void_p(), c_void_p()
    source = OpenInfo(ctypes.sizeof(OpenInfo), data, len(data))
    assert api.airLibraryOpen(byref(source), byref(library), None) == 0
    flags = (c_char_p * len(options))(*map(str.encode, options))
    times = []
    for entry in entries:
        job = CompileInfo(ctypes.sizeof(CompileInfo), entry.encode(), flags, len(options))
        begin = time.perf_counter()
        status = api.airCompile(library, byref(job), byref(result))
        times.append(1000 * (time.perf_counter() - begin))
        assert status == 0, entry
        api.airResultDestroy(result)
    api.airLibraryClose(library)
    return times
