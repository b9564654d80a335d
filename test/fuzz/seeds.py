"""python -m fuzz.seeds PARSER FOLDER writes the inputs that a fuzzer starts from."""

import io
import struct
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harness import air, corpus, synthetic, tools
from robustness import containers


def _small_libraries() -> list[Path]:
    return [*corpus.libraries("metal"), *corpus.libraries("sdl")[::3]]


def container() -> Iterator[bytes]:
    for library in map(Path.read_bytes, _small_libraries()):
        yield library
        yield struct.pack(">7I", 0xCAFEBABE, 1, 0x01000017, 0, 28, len(library), 0) + library


def metadata() -> Iterator[bytes]:
    yield from (bytes([entry, library]) for library in range(16) for entry in range(4))


def modules() -> Iterator[bytes]:
    """What the metadata fuzzer edits."""
    yield from map(Path.read_bytes, _small_libraries())
    inner = air.Struct("Inner", 16, [(0, air.sampler("s", 0), 0), (8, air.buffer("b", 1), 0)])
    table = air.Struct("Table", 48, [(0, air.texture("t", 0), 2), (16, inner, 2)])
    inputs = [
        air.buffer("out", 0).gated("on"),
        air.buffer("table", 1, table, space=2, reference=True),
        air.buffer("shared", 0, space=3),
        air.texture("images", 0, count=3),
        air.THREAD,
    ]
    body = "\n".join(
        f"store i32 $(call i32 @air.get_width_texture_2d(p1 $(load p1, {at}), i32 0)), {to}"
        for at, to in (("p2 %table", "p1 %out"), ("p0 %images[p1, %id]", "p3 %shared"))
    )
    sampler = air.constexpr_sampler("nearest", 0x7BFF0000080049)
    text = air.kernel(body, *inputs, prelude=sampler, constants=[("on", "bool"), ("n", "int2")])
    yield from map(containers.assemble, [text, synthetic.uber_shader(2)])


def npy() -> Iterator[bytes]:
    for shape, dtype in (((3,), "f4"), ((2, 2, 4), "u1"), ((6, 1, 1), "f2"), ((), "c8")):
        np.save(file := io.BytesIO(), np.ones(shape, dtype))
        yield file.getvalue()


def _compiled(pattern: str) -> Iterator[bytes]:
    for library in _small_libraries():
        with tempfile.TemporaryDirectory() as folder:
            tools.run(tools.AIR_OPT, library, f"--out-dir={folder}", status=None)
            yield from map(Path.read_bytes, sorted(Path(folder).glob(pattern)))


def reflection() -> Iterator[bytes]:
    return _compiled("*.json")


def spirv() -> Iterator[bytes]:
    yield from map(Path.read_bytes, corpus.sdl_spirv())
    yield from _compiled("*.spv")


if __name__ == "__main__":
    seeds = list(globals()[sys.argv[1]]())
    Path(sys.argv[2]).mkdir(parents=True)
    for index, seed in enumerate(seeds):
        Path(sys.argv[2], str(index)).write_bytes(seed)
