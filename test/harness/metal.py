"""Compiles emitted MSL with clang, as C++ against our own metal_stdlib, and runs its kernels."""

import ctypes
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from harness import tools
from harness.runner import Array

INCLUDE = tools.ROOT / "test/msl/include"
CLANG = [
    *(tools.LLVM_BIN / "clang++", "-std=c++20", "-fPIC", f"-I{INCLUDE}", "-w", "-fsigned-char"),
    *("-flax-vector-conversions=none", "-Xclang", "-cl-single-precision-constant"),
    *("-ffp-contract=off", "-fexcess-precision=16"),
]

#: The builtins of a dispatch of whole groups, from `group`, `local`, `groups` and `size`.
BUILTINS = {
    "thread_position_in_grid": "group * size + local",
    "thread_position_in_threadgroup": "local",
    "threadgroup_position_in_grid": "group",
    "threads_per_grid": "groups * size",
    "threadgroups_per_grid": "groups",
    "threads_per_threadgroup": "size",
    "dispatch_threads_per_threadgroup": "size",
    "thread_index_in_threadgroup": "uint3(index)",
    "thread_index_in_simdgroup": "uint3(index % 32)",
    "simdgroup_index_in_threadgroup": "uint3(index / 32)",
    "simdgroups_per_threadgroup": "uint3((size.x * size.y * size.z + 31) / 32)",
}

DISPATCH = """
extern "C" void dispatch{number}(char **buffers, uint *sizes) {{
  uint3 groups = {{sizes[0], sizes[1], sizes[2]}}, size = {{sizes[3], sizes[4], sizes[5]}};
  auto place = [](uint n, uint3 in) {{ return uint3(n % in.x, n / in.x % in.y, n / in.x / in.y); }};
  for (uint n = 0; n < groups.x * groups.y * groups.z; ++n)
    for (uint index = 0; index < size.x * size.y * size.z; ++index) {{
      uint3 group = place(n, groups), local = place(index, size);
      {call};
    }}
}}
"""


def cooperates(msl: str) -> bool:
    """Whether a kernel needs more than one thread at a time, or a texture."""
    return bool(re.search(r"_barrier\(|\b(simd|quad)_\w+\(|\btexture\w+<|\bthreadgroup ", msl))


def _as_cpp(msl: str, constants: Mapping[str, object]) -> str:
    # Without address spaces, this template's overloads are all the same.
    msl = re.sub(
        r"(struct spvUnsafeArray\n\{\n.*?;).*?\n\};",
        r"\1 T &operator[](size_t i) { return elements[i]; }"
        r" const T &operator[](size_t i) const { return elements[i]; } };",
        msl,
        flags=re.DOTALL,
    )
    msl = msl.replace("[[threadgroup(", "[[threadgroup_buffer(")
    msl = re.sub(r"^#include.*$", "", msl, flags=re.MULTILINE)
    return re.sub(
        r"(\w+) (\w+) \[\[function_constant\(\d+\)\]\]",
        lambda match: f"{match[1]} {match[2]} = {match[1]}({constants.get(match[2], 0)})",
        msl,
    )


def _call(msl: str) -> str:
    prototype = re.search(r"^kernel void (\w+)\((.*?)\)\n\{", msl, re.MULTILINE | re.DOTALL)
    assert prototype
    arguments = []
    for type, attribute, slot in re.findall(
        r"\s*([^,]+?) \w+ \[\[(\w+)(?:\((\d+)\))?\]\]", prototype[2]
    ):
        if slot:
            pointer = f"({type.replace('&', '*')})buffers[{slot}]"
            arguments.append(f"*{pointer}" if "&" in type else pointer)
        else:
            swizzle = "xyz"[: int(type[-1]) if type[-1].isdigit() else 1]
            arguments.append(f"{type}(({BUILTINS[attribute]}).{swizzle})")
    return f"{prototype[1]}({', '.join(arguments)})"


def _join(parts: Sequence[str], path: Path) -> Path:
    spaces = (f"namespace k{number} {{\n{part}\n}}\n" for number, part in enumerate(parts))
    path.write_text("#include <metal_stdlib>\n" + "".join(spaces))
    return path


def check_syntax(files: Sequence[Path], folder: Path) -> None:
    """Raises unless clang accepts every file, and Apple's compiler where there is one."""
    parts = [f'#line 1 "{file}"\n{_as_cpp(file.read_text(), {})}' for file in files]
    tools.run(*CLANG, "-fsyntax-only", _join(parts, folder / "all.cpp"))
    if shutil.which("xcrun"):
        for file in files:
            tools.run("xcrun", "metal", "-c", file, "-o", folder / "checked.air")


class Kernels:
    """Kernels built into one library. Each comes with the values of its function constants."""

    def __init__(self, sources: Sequence[tuple[str, Mapping[str, object]]], folder: Path) -> None:
        parts = [
            _as_cpp(msl, constants) + DISPATCH.format(number=number, call=_call(msl))
            for number, (msl, constants) in enumerate(sources)
        ]
        source = _join(parts, folder / "kernels.cpp")
        # The check of alignment is what catches a vector that should have been packed.
        checks = ["-fsanitize=alignment", "-fsanitize-trap=alignment"]
        tools.run(*CLANG, *checks, "-shared", source, "-o", source.with_suffix(".so"))
        self._library = ctypes.CDLL(str(source.with_suffix(".so")))

    def run(
        self, number: int, buffers: Mapping[int, Array], groups: Sequence[int], size: Sequence[int]
    ) -> dict[int, Array]:
        """Dispatches whole groups on copies of the buffers, and returns those."""
        copies = {slot: np.array(array) for slot, array in buffers.items()}
        pointers = (ctypes.c_void_p * 32)()
        for slot, array in copies.items():
            pointers[slot] = array.ctypes.data
        sizes = (ctypes.c_uint32 * 6)(*[*groups, 1, 1][:3], *[*size, 1, 1][:3])
        self._library[f"dispatch{number}"](pointers, sizes)
        return copies
