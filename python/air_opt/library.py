"""Opening, compiling and running."""

import functools
import io
import json
import os
import sysconfig
import tarfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from air_opt import _native
from air_opt.errors import CompileError, RunError
from air_opt.flags import to_flags
from air_opt.reflection import Reflection
from air_opt.report import Remark, read_remarks, read_statistics
from air_opt.running import (
    Array,
    Data,
    Key,
    NativeArray,
    RunResult,
    Setting,
    Texture,
    to_arrays,
    to_effect_settings,
    to_settings,
)

StrPath = str | os.PathLike[str]


def _encode(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def _decode(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def _pack(folder: Path) -> bytes:
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        archive.add(folder, ".")
    return data.getvalue()


@functools.cache
def _find_helper() -> Path:
    """The air-opt that was installed, or built, together with this package."""
    # Up to PREFIX in PREFIX/lib/pythonX.Y/site-packages, which covers --user and --target too.
    prefixes = Path(_native.__file__).absolute().parents[1:5]
    for folder in [*(prefix / "bin" for prefix in prefixes), Path(sysconfig.get_path("scripts"))]:
        if (folder / "air-opt").is_file():
            return folder / "air-opt"
    raise CompileError("air-opt is not installed beside the package; give its path as `helper`")


@dataclass(frozen=True)
class Entry:
    name: str
    stage: str
    #: Where in a program, archive or folder it was found. "PLACE:NAME" chooses among namesakes.
    place: str = ""


@dataclass(frozen=True, repr=False)
class Shader:
    #: SPIR-V words, MSL or MLIR text, or bitcode.
    code: bytes
    #: None if the code is not lowered.
    reflection: Reflection | None
    #: Warnings and remarks.
    diagnostics: str
    #: Parsed when it is asked for, since most callers never do.
    _report: bytes = b'{"statistics": [], "remarks": []}'

    @functools.cached_property
    def statistics(self) -> dict[str, dict[str, int]]:
        """The counters of each pass that ran. A pattern's is named by its label."""
        return read_statistics(self._report)

    @functools.cached_property
    def remarks(self) -> list[Remark]:
        """What the passes changed, and what they left and why."""
        return read_remarks(self._report)

    @property
    def text(self) -> str:
        return self.code.decode()

    def __repr__(self) -> str:
        return f"<Shader of {len(self.code)} bytes>"


@dataclass(frozen=True)
class Pipeline:
    #: By "vertex", "fragment" or "kernel".
    stages: dict[str, Shader]
    #: What Vulkan needs beside them, as in `state.json`.
    state: dict[str, Any]


class Library:
    """A metallib or what holds some, AIR, MLIR or SPIR-V. Threads may share one.

    Bitcode is read and compiled in another process, so that a damaged file cannot crash this one.
    `helper` is True for the installed air-opt, that program's path, or False to do without.
    """

    def __init__(self, data: bytes | str, *, helper: bool | StrPath = True) -> None:
        self._data = data.encode() if isinstance(data, str) else bytes(memoryview(data))
        #: The file and the time of its last change, if the data is that of one.
        self._origin: tuple[Path, int] | None = None
        self._helper = helper
        if helper is True:
            helper = _find_helper()
        self._input = _native.Input(self._data, os.fspath(helper) if helper else "")
        for warning in self._input.warnings():
            warnings.warn(_decode(warning), stacklevel=2)

    @classmethod
    def open(cls, path: StrPath, *, helper: bool | StrPath = True) -> Self:
        file = Path(path).resolve()
        origin = file, file.stat().st_mtime_ns
        library = cls(_pack(file) if file.is_dir() else file.read_bytes(), helper=helper)
        library._origin = origin
        return library

    def __reduce__(self) -> tuple[object, ...]:
        if self._origin and _is_unchanged(*self._origin):
            return _reopen, (*self._origin, self._helper)
        return functools.partial(Library, helper=self._helper), (self._data,)

    @functools.cached_property
    def entries(self) -> tuple[Entry, ...]:
        listed = self._input.entries()
        return tuple(Entry(_decode(name), stage, _decode(place)) for name, stage, place in listed)

    def compile(
        self,
        entry: str = "",
        *,
        emit: Literal["spirv", "msl", "wgsl", "mlir", "air", "llvm"] = "spirv",
        passes: Sequence[str] | str = (),
        vertex_library: "Library | None" = None,
        link_libraries: Sequence["Library"] = (),
        timeout: float | None = None,
        remarks_filter: str = ".*",
        **options: object,
    ) -> Shader:
        """Other keywords are air-opt's options: `buffers="words"`, `constants={"n": 4}`."""
        flags = [f"emit={emit}", *to_flags(options), *_pass_flags(passes)]
        vertex_input = vertex_library._input if vertex_library else None
        linked = _inputs(link_libraries)
        code, reflection, notes, report = self._input.compile(
            _encode(entry), flags, vertex_input, timeout, remarks_filter, linked
        )
        parsed = Reflection.from_json(reflection.decode()) if reflection else None
        return Shader(code, parsed, notes.decode(errors="replace"), report)

    def compile_pipeline(
        self,
        description: Mapping[str, object] | str,
        *,
        passes: Sequence[str] | str = (),
        link_libraries: Sequence["Library"] = (),
        timeout: float | None = None,
        **options: object,
    ) -> Pipeline:
        """All stages of a description, or of its JSON text. Other keywords are as in `compile`."""
        text = description if isinstance(description, str) else json.dumps(dict(description))
        flags = [*to_flags(options), *_pass_flags(passes)]
        linked = _inputs(link_libraries)
        stages, state = self._input.compile_pipeline(text.encode(), flags, timeout, linked)
        shaders = {
            name: Shader(code, Reflection.from_json(told.decode()), notes.decode(errors="replace"))
            for name, code, told, notes in stages
        }
        return Pipeline(shaders, json.loads(state))

    def cache_key(
        self,
        entry: str = "",
        *,
        emit: Literal["spirv", "msl", "wgsl", "mlir", "air", "llvm"] = "spirv",
        passes: Sequence[str] | str = (),
        vertex_library: "Library | None" = None,
        link_libraries: Sequence["Library"] = (),
        **options: object,
    ) -> str:
        """A digest of the version and of what `compile` would be given. It compiles nothing."""
        flags = [*([] if emit == "spirv" else [f"emit={emit}"]), *to_flags(options)]
        vertex_input = vertex_library._input if vertex_library else None
        linked = _inputs(link_libraries)
        return self._input.cache_key(
            _encode(entry), flags + _pass_flags(passes), vertex_input, linked
        )

    def run(
        self,
        entry: str = "",
        arguments: Mapping[Key, Data] | Sequence[Data] = (),
        *,
        textures: Mapping[Key, Texture] | None = None,
        samplers: Mapping[Key, str] | None = None,
        vertex: str | None = None,
        mesh: str | None = None,
        object_function: str = "",
        vertex_library: "Library | None" = None,
        link_libraries: Sequence["Library"] = (),
        indices: Data | None = None,
        passes: Sequence[str] | str = (),
        **options: object,
    ) -> RunResult:
        """Dispatches or draws, on copies of the arrays. A list fills buffer slots 0, 1 and so on.

        Other keywords are air-run's options: `threads=1000`, `device="cpu"`, `check=True`.
        """
        buffers: dict[Key, Data] = dict(
            arguments.items() if isinstance(arguments, Mapping) else enumerate(arguments)
        )
        settings = to_settings(buffers, textures or {}, indices)
        if vertex and mesh:
            raise RunError("give vertex or mesh, not both")
        vertex = mesh or vertex
        vertex_input = None if vertex is None else (vertex_library or self)._input
        options = {**options, "sampler": samplers}
        status, device, times, new_buffers, new_textures = self._run(
            entry,
            settings,
            options,
            passes,
            link_libraries,
            vertex_input,
            vertex or "",
            object_function,
        )
        images = to_arrays(new_textures, textures or {})
        return RunResult(status, to_arrays(new_buffers, buffers), images, device, times)

    def apply(
        self,
        entry: str = "",
        images: Sequence[Data] = (),
        arguments: Mapping[str, object] | None = None,
        *,
        link_libraries: Sequence["Library"] = (),
        passes: Sequence[str] | str = (),
        **options: object,
    ) -> Array:
        """The image, 8-bit RGBA, that a SwiftUI effect or a Core Image kernel makes.

        An argument is numbers, or else an array: an image, or what a pointer leads to.
        """
        settings = to_effect_settings(images, arguments or {})
        textures = self._run(entry, settings, options, passes, link_libraries)[-1]
        if "image" not in textures:
            raise RunError("the entry is no effect, and has made no image")
        return to_arrays(textures, {"image": None})["image"]

    def _run(
        self,
        entry: str,
        settings: list[Setting],
        options: Mapping[str, object],
        passes: Sequence[str] | str,
        link_libraries: Sequence["Library"],
        vertex_input: _native.Input | None = None,
        vertex: str = "",
        object_function: str = "",
    ) -> tuple[str, str, list[float], dict[str, NativeArray], dict[str, NativeArray]]:
        flags = []
        for flag in to_flags(options):
            if flag.partition("=")[0] in _native.job_flags:
                settings.append((flag, None))
            else:
                flags.append(flag)
        flags += _pass_flags(passes)
        linked = _inputs(link_libraries)
        status, message, notes, device, times, buffers, textures = self._input.run(
            _encode(entry),
            flags,
            settings,
            vertex_input,
            _encode(vertex),
            _encode(object_function),
            linked,
        )
        for note in notes.decode(errors="replace").splitlines():
            warnings.warn(note, stacklevel=3)
        if message:
            raise RunError(message.decode(errors="replace"), status)
        return status, device, times, buffers, textures


def _inputs(libraries: Sequence[Library]) -> list[_native.Input]:
    return [library._input for library in libraries]


def _pass_flags(passes: Sequence[str] | str) -> list[str]:
    return [f"pass-pipeline={passes}"] if isinstance(passes, str) else list(passes)


def _is_unchanged(path: Path, modified: int) -> bool:
    return path.exists() and path.stat().st_mtime_ns == modified


@functools.lru_cache(maxsize=2)
def _reopen(path: Path, modified: int, helper: bool | StrPath) -> Library:
    """Cached, so that a pool's process reads a large library once and not for every task."""
    return Library.open(path, helper=helper)


def run_passes(text: str, passes: Sequence[str] | str, entry: str = "", **options: object) -> str:
    """The MLIR that a pipeline, or a list of passes, makes of MLIR or LLVM text."""
    flags = [*to_flags(options), *_pass_flags(passes)]
    return Library(text).compile(entry, emit="mlir", passes=flags).text
