"""Real libraries that Apple's compiler produced, fetched from public packages into the cache."""

import fcntl
import functools
import hashlib
import re
import shutil
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from harness import tools

DOWNLOADS = tools.CACHE / "downloads"
UNPACKED = tools.CACHE / "corpus"

#: Each package's archive and SHA-256, under the name that its libraries start with.
PACKAGES = {
    name: (archive, digest)
    for name, archive, digest in map(
        str.split, (tools.ROOT / "test/corpus/packages.txt").read_text().splitlines()
    )
}

#: The packages of so many kernels that a sample thins them.
LARGE = ("mlx", "mlx26", "torch")

_C_ARRAY = re.compile(r"const (unsigned char|uint32_t) (\w+)\[\] = \{(.*?)\}", re.DOTALL)
_C_HEADERS = re.compile(r"(SDL_shaders_metal_\w+|Metal_Blit|VULKAN_\w*Shader\w*|\.spv)\.h$")
#: Programs that hold libraries, and what those are called.
_MACH_O = {
    "libtorch_cpu.dylib": "kernels",
    "FlutterMacOS": "impeller",
    "libmitsuba.dylib": "shapes",
}
#: A metallib's magic number, format version and size.
_METALLIB_HEADER = re.compile(rb"MTLB\x01[\x00\x80]\x02\x00.{8}(.{8})", re.DOTALL)


def _download(archive: str, digest: str) -> Path:
    def cached() -> Path | None:
        places = [*DOWNLOADS.glob(archive), *DOWNLOADS.glob(f"registry/cache/*/{archive}")]
        return places[0] if places else None

    if not cached():
        print(f"Downloading {archive} to {DOWNLOADS}", file=sys.stderr)
        if archive.endswith(".whl"):
            name, version, python, _, platform = archive.removesuffix(".whl").split("-")
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
            if python.startswith("cp"):
                pip.append(f"--python-version={python.removeprefix('cp')}")
            tools.run(*pip, "--platform", platform, "-d", DOWNLOADS, f"{name}=={version}")
        elif archive.endswith(".tgz"):
            DOWNLOADS.mkdir(parents=True, exist_ok=True)
            release = "@".join(archive.removesuffix(".tgz").rsplit("-", 1))
            tools.run("npm", "pack", "--ignore-scripts", f"--pack-destination={DOWNLOADS}", release)
        else:
            crate = "@".join(archive.removesuffix(".crate").rsplit("-", 1))
            tools.run("env", f"CARGO_HOME={DOWNLOADS}", "cargo", "info", crate)
    path = cached()
    if not path or hashlib.sha256(path.read_bytes()).hexdigest() != digest:
        raise RuntimeError(f"{path or archive} does not have the SHA-256 {digest}")
    return path


def _is_wanted(name: str) -> bool:
    return name.endswith(".metallib") or Path(name).name in _MACH_O or bool(_C_HEADERS.search(name))


def _tar_members(file: IO[bytes]) -> Iterator[tuple[Path, bytes]]:
    with tarfile.open(fileobj=file, mode="r|*") as tar:
        for member in tar:
            if member.isfile() and _is_wanted(member.name) and (data := tar.extractfile(member)):
                yield Path(member.name), data.read()


def _members(archive: Path) -> Iterator[tuple[Path, bytes]]:
    if archive.suffix != ".whl":
        with archive.open("rb") as file:
            yield from _tar_members(file)
        return
    with zipfile.ZipFile(archive) as wheel:
        for name in wheel.namelist():
            if name.endswith(".tar.gz"):
                yield from _tar_members(wheel.open(name))
            elif _is_wanted(name):
                yield Path(name), wheel.read(name)


def _files(archive: Path) -> Iterator[tuple[str, bytes]]:
    """The archive's libraries and SPIR-V modules, each under a short name."""
    for path, data in _members(archive):
        if path.suffix == ".metallib":
            yield f"{path.parent.name if 'examples' in path.parts else path.stem}.metallib", data
            continue
        if path.name in _MACH_O:
            # A program for two architectures has each library twice, with one size.
            starts = {header[1]: header.start() for header in _METALLIB_HEADER.finditer(data)}
            for index, (size, start) in enumerate(starts.items()):
                end = start + int.from_bytes(size, "little")
                yield f"{_MACH_O[path.name]}-{index}.metallib", data[start:end]
            continue
        names: list[str] = []
        for kind, name, values in _C_ARRAY.findall(data.decode()):
            width = 4 if kind == "uint32_t" else 1
            numbers = re.findall(r"0x\w+", values)
            array = b"".join(int(number, 16).to_bytes(width, "little") for number in numbers)
            if not array.startswith(b"MTLB"):
                yield f"{name.removesuffix('_spv')}.spv", array
            elif name == "sdl_metallib":
                yield f"render-{path.stem.rsplit('_', 1)[1]}.metallib", array
            else:
                # One array of each name per platform.
                yield f"{name.removesuffix('_metallib')}-{names.count(name)}.metallib", array
                names.append(name)


def package(name: str) -> Path:
    """The folder of a package's libraries, fetched on first use."""
    folder = UNPACKED / name
    if not folder.exists():
        UNPACKED.mkdir(parents=True, exist_ok=True)
        with (UNPACKED / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                partial = folder.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                for file, data in _files(_download(*PACKAGES[name])):
                    (partial / file).write_bytes(data)
                partial.rename(folder)
    return folder


@functools.cache
def sources(name: str, pattern: str) -> dict[str, str]:
    """The text of a package's files whose path matches, by the file's name."""
    archive = _download(*PACKAGES[name])
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            found = {
                path: wheel.read(path) for path in wheel.namelist() if re.search(pattern, path)
            }
    else:
        with tarfile.open(archive) as tar:
            files = (
                (each.name, tar.extractfile(each)) for each in tar if re.search(pattern, each.name)
            )
            found = {path: file.read() for path, file in files if file}
    return {Path(path).name: data.decode() for path, data in found.items()}


def libraries(name: str) -> list[Path]:
    return sorted(package(name).glob("*.metallib"))


def library(name: str) -> Path:
    """A library by its package ("mlx"), or by package and file ("sdl/render-macos")."""
    owner, _, file = name.partition("/")
    if file:
        return package(owner) / f"{file}.metallib"
    (only,) = libraries(owner)
    return only


def sdl_spirv() -> list[Path]:
    """SDL's 13 SPIR-V modules."""
    return sorted(package("sdl").glob("*.spv"))


@functools.cache
def entries(path: Path) -> dict[str, str]:
    """The stage of each entry, in the library's order."""
    rows = map(str.split, tools.air_opt(path, "--list").splitlines())
    return dict(rows)


def sample(path: Path, every: int) -> list[str]:
    """A library's entries; of a large package's, one in `every`."""
    return list(entries(path))[:: every if path.parent.name in LARGE else 1]


def mlx_sample() -> list[str]:
    """Every 40th kernel of MLX: 432 of them."""
    return sample(library("mlx"), 40)


def largest() -> list[tuple[str, str]]:
    """The library and name of the entries with the most code, at most two of a family."""
    lines = (tools.ROOT / "test/corpus/largest.txt").read_text().splitlines()
    return [(library, name) for library, name in map(str.split, lines)]
