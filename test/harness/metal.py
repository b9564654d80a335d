"""Compiles emitted MSL with clang, as C++ against our own metal_stdlib, and runs it."""

import ctypes
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import tools
from harness.runner import Array

INCLUDE = tools.ROOT / "test/msl/include"
CLANG = [
    *(tools.LLVM_BIN / "clang++", "-std=c++23", "-fPIC", f"-I{INCLUDE}", "-w", "-fsigned-char"),
    *("-flax-vector-conversions=none", "-Xclang", "-cl-single-precision-constant"),
    *("-ffp-contract=off", "-fexcess-precision=16", "-fno-strict-float-cast-overflow"),
    "-fbracket-depth=2048",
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
    "thread_index_in_quadgroup": "uint3(index % 4)",
    "simdgroup_index_in_threadgroup": "uint3(index / 32)",
    "quadgroup_index_in_threadgroup": "uint3(index / 4)",
    "simdgroups_per_threadgroup": "uint3((size.x * size.y * size.z + 31) / 32)",
    "position": "float4(float(x) + 0.5, float(y) + 0.5, 0.5, 1.0)",
    # The triangle over the screen winds clockwise.
    "front_facing": "uint3(1)",
    "color": "float4(0)",
}

PRELUDE = """#include <metal_stdlib>
using namespace metal;
alignas(16) static char sharedMemory[32][32768];
template <typename T> void fromLanes(T &to, const float *lanes) {
  if constexpr (Scalar<T>) to = T(*lanes);
  else for (int i = 0; i < partLanes<T>; ++i) to[i] = lanes[i];
}
template <typename T> void toLanes(T from, double *lanes) {
  if constexpr (Scalar<T>) *lanes = from;
  else for (int i = 0; i < partLanes<T>; ++i) lanes[i] = from[i];
}
"""

UNSAFE_ARRAY = """T elements[Num];
  spvUnsafeArray() = default;
  spvUnsafeArray(const T (&all)[Num]) { for (size_t i = 0; i < Num; ++i) elements[i] = all[i]; }
  COPIES(spvUnsafeArray)
  template <int = 0> void operator=(constant spvUnsafeArray &);
  auto &operator[](this auto &&self, size_t i) { return self.elements[i]; }
"""

DISPATCH = """
extern "C" void run{number}(char **buffers, Image *images, uint *sizes) {{
  uint3 groups = {{sizes[0], sizes[1], sizes[2]}}, size = {{sizes[3], sizes[4], sizes[5]}};
  auto place = [](uint n, uint3 in) {{ return uint3(n % in.x, n / in.x % in.y, n / in.x / in.y); }};
  for (uint n = 0; n < groups.x * groups.y * groups.z; ++n)
    runGroup(size.x * size.y * size.z, [&](uint index) {{
      uint3 group = place(n, groups), local = place(index, size);
      {call};
    }});
}}
"""

SHADE = """
extern "C" void run{number}(char **buffers, Image *images, uint side, float *given, double *to) {{
  for (uint quad = 0; quad < side * side / 4; ++quad)
    runGroup(4, [&](uint index) {{
      uint x = quad * 2 % side + index % 2, y = quad * 2 / side * 2 + index / 2;
      uint first = 4 * (y * side + x), plane = 4 * side * side;
      {inputs}
      auto out = {call};
      if (!simd_is_helper_thread()) {{ {outputs} }}
    }});
}}
"""


@dataclass
class Declaration:
    """A parameter or a member of a stage's struct, by its first attribute."""

    type: str
    name: str
    attribute: str
    slot: int | None


def _declarations(text: str) -> list[Declaration]:
    rows = re.findall(r"^\s*(\S.*?) (\w+)(?: \[\[(\w+)(?:\((\d+)\))?.*)?[,;]?$", text, re.MULTILINE)
    return [
        Declaration(type, name, attribute, int(slot) if slot else None)
        for type, name, attribute, slot in rows
    ]


def _prototype(msl: str) -> tuple[str, list[Declaration]]:
    found = re.search(r"^(?:kernel|fragment) \w+ (\w+)\((.*?)\)\n\{", msl, re.MULTILINE | re.DOTALL)
    assert found
    return found[1], _declarations(found[2].replace("]], ", "]],\n"))


def stage_struct(msl: str, suffix: str) -> list[Declaration]:
    """The members of the entry's struct of inputs ("in") or outputs ("out")."""
    name, _ = _prototype(msl)
    found = re.search(rf"^struct {name}_{suffix}\n\{{\n(.*?)^\}};", msl, re.MULTILINE | re.DOTALL)
    return _declarations(found[1]) if found else []


def _as_cpp(msl: str, constants: Mapping[str, object]) -> str:
    # C++ has no methods for one address space.
    msl = re.sub(r"(struct spvUnsafeArray\n\{\n).*?\n\};", rf"\1{UNSAFE_ARRAY}}};", msl, flags=re.S)
    msl = re.sub(r"\[\[ *threadgroup\(", "[[threadgroup_buffer(", msl)
    msl = re.sub(r"^ +(?=threadgroup \S+ \w+[\[;])", "    static ", msl, flags=re.MULTILINE)
    msl = re.sub(r"^#include <(metal|simd).*$", "", msl, flags=re.MULTILINE)
    return re.sub(
        r"(\w+) (\w+) \[\[function_constant\(\d+\)\]\]",
        lambda match: (
            f"{match[1]} {match[2]} = {match[1]}({constants.get(match[2], 0)})"
            if msl[: match.start()].endswith("constant ")
            else match[0]
        ),
        msl,
    )


def _argument(parameter: Declaration, sampler: str) -> str:
    type, slot = parameter.type, parameter.slot
    if parameter.attribute in ("buffer", "threadgroup"):
        memory = "buffers" if parameter.attribute == "buffer" else "sharedMemory"
        return f"{'*' if '&' in type else ''}({type.replace('&', '*')}){memory}[{slot}]"
    if parameter.attribute == "texture":
        count = int(type.split()[-1].rstrip(">")) if type.startswith("array") else 1
        return f"{type}{{{', '.join(f'images + {slot} + {each}' for each in range(count))}}}"
    if parameter.attribute in ("sampler", "stage_in"):
        return sampler if parameter.attribute == "sampler" else "in"
    swizzle = "xyzw"[: int(type[-1]) if type[-1].isdigit() else 1]
    return f"{type}(({BUILTINS[parameter.attribute]}).{swizzle})"


def filters(msl: str) -> bool:
    """Whether bound samplers are linear. The stand-in blends no faces, and Metal no integers."""
    return not re.search(r"cube|texture\w+<u?(int|short)", msl)


def _call(msl: str) -> str:
    name, parameters = _prototype(msl)
    sampler = f"sampler(filter::{'linear' if filters(msl) else 'nearest'})"
    return f"{name}({', '.join(_argument(each, sampler) for each in parameters)})"


def _join(parts: Sequence[str], path: Path, prelude: str = "#include <metal_stdlib>\n") -> Path:
    spaces = (f"namespace k{number} {{\n{part}\n}}\n" for number, part in enumerate(parts))
    path.write_text(prelude + "".join(spaces))
    return path


def check_syntax(files: Sequence[Path], folder: Path, *flags: str) -> None:
    """Raises unless clang accepts every file, and Apple's compiler where there is one."""
    parts = [f'#line 1 "{file}"\n{_as_cpp(file.read_text(), {})}' for file in files]
    source = _join(parts, folder / "all.cpp")
    tools.run(*CLANG, "-DCHECKS_SPACES", "-fsyntax-only", *flags, source, timeout=None)
    if shutil.which("xcrun"):
        for file in files:
            tools.run("xcrun", "metal", "-c", *flags, file, "-o", folder / "checked.air")


class _Image(ctypes.Structure):
    _fields_ = (("size", ctypes.c_int * 3), ("texels", ctypes.c_void_p))


def _aligned(array: Array) -> Array:
    memory = np.zeros(array.nbytes + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class _Library:
    def __init__(self, parts: Sequence[str], folder: Path) -> None:
        source = _join(parts, folder / f"msl{len(list(folder.glob('*.so')))}.cpp", PRELUDE)
        # The check of alignment is what catches a vector that should have been packed.
        flags = ["-fsanitize=alignment", "-fsanitize-trap=alignment", "-fvisibility-inlines-hidden"]
        tools.run(*CLANG, *flags, "-shared", source, "-o", source.with_suffix(".so"), timeout=None)
        self._library = ctypes.CDLL(str(source.with_suffix(".so")))
        #: After a run. Each has layers, rows, columns and four lanes of 32 bits.
        self.textures: dict[int, Array] = {}

    def _run(
        self,
        number: int,
        buffers: Mapping[int, Array],
        textures: Mapping[int, Array],
        *rest: object,
    ) -> dict[int, Array]:
        copies = {slot: _aligned(np.asarray(array)) for slot, array in buffers.items()}
        self.textures = {slot: _aligned(array) for slot, array in textures.items()}
        pointers, images = (ctypes.c_void_p * 32)(), (_Image * 128)()
        for slot, array in copies.items():
            pointers[slot] = array.ctypes.data
        for slot, array in self.textures.items():
            images[slot] = _Image(tuple(array.shape[2::-1]), array.ctypes.data)
        self._library[f"run{number}"](pointers, images, *rest)
        return copies


class Kernels(_Library):
    """Kernels built into one library. Each comes with the values of its function constants."""

    def __init__(self, sources: Sequence[tuple[str, Mapping[str, object]]], folder: Path) -> None:
        parts = [
            _as_cpp(msl, constants) + DISPATCH.format(number=number, call=_call(msl))
            for number, (msl, constants) in enumerate(sources)
        ]
        super().__init__(parts, folder)

    def run(
        self,
        number: int,
        buffers: Mapping[int, Array],
        groups: Sequence[int],
        size: Sequence[int],
        textures: Mapping[int, Array] | None = None,
    ) -> dict[int, Array]:
        """Dispatches whole groups on copies of the buffers, and returns those."""
        sizes = (ctypes.c_uint32 * 6)(*[*groups, 1, 1][:3], *[*size, 1, 1][:3])
        return self._run(number, buffers, textures or {}, sizes)


class Fragments(_Library):
    """Fragment functions built into one library, like `Kernels`."""

    def __init__(self, sources: Sequence[tuple[str, Mapping[str, object]]], folder: Path) -> None:
        parts = []
        for number, (msl, constants) in enumerate(sources):
            members = stage_struct(msl, "in")
            inputs = f"{_prototype(msl)[0]}_in in;" * bool(members) + "".join(
                f"fromLanes(in.{member.name}, given + {index} * plane + first);"
                for index, member in enumerate(members)
            )
            outputs = "".join(
                f"toLanes(out.{member.name}, to + {member.slot} * plane + first);"
                for member in stage_struct(msl, "out")
                if member.attribute == "color"
            )
            shade = SHADE.format(number=number, inputs=inputs, call=_call(msl), outputs=outputs)
            parts.append(_as_cpp(msl, constants) + shade)
        super().__init__(parts, folder)

    def shade(
        self,
        number: int,
        varyings: Array,
        buffers: Mapping[int, Array],
        textures: Mapping[int, Array],
    ) -> Array:
        """The eight targets, for four lanes of each varying at each pixel of a square."""
        given = np.ascontiguousarray(varyings, np.float32)
        targets = np.zeros((8, *given.shape[1:]))
        places = (ctypes.c_void_p(array.ctypes.data) for array in (given, targets))
        self._run(number, buffers, textures, given.shape[1], *places)
        return targets
