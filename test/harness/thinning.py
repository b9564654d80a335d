"""Copies the corpus, with samples of the large packages: `python -m harness.thinning FOLDER`."""

import re
import shutil
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import corpus

EVERY = 40
#: The kernels that test_torch.py, test_matrices.py and the benchmark of matrices run.
TESTED = re.compile(
    rb"(gamma|bessel).*_float_float|^(matmul|int_mm)_mpp|_native|mpp_nn_half_bm64_bn256"
    rb"|half_b32_w8_h8_s2_k333|a10_half_bd64_hm0_dc0|fused_nax_.._float16"
    rb"|qmm_t_nax_float16_t_gs_64_b_4|attention_float16_bq64_bk32_bd64"
)


def _tags(record: bytes) -> dict[bytes, bytes]:
    tags, at = {}, 4
    while record[at : at + 4] != b"ENDT":
        (size,) = struct.unpack_from("<H", record, at + 4)
        tags[record[at : at + 4]] = record[at + 6 : at + 6 + size]
        at += 6 + size
    return tags


def _records(library: bytes) -> Iterator[bytes]:
    (at,) = struct.unpack_from("<Q", library, 24)
    start = at + 4
    for _ in range(*struct.unpack_from("<I", library, at)):
        (size,) = struct.unpack_from("<I", library, start)
        yield library[start : start + size]
        start += size


def bitcode_sizes(library: bytes) -> dict[str, int]:
    """By entry. Where entries share one module, each has the size of all of it."""
    whole = library[80:88]
    return {
        tags[b"NAME"][:-1].decode(): struct.unpack("<Q", tags.get(b"MDSZ", whole))[0]
        or len(library)
        for tags in map(_tags, _records(library))
    }


def thin(library: bytes) -> bytes:
    """The metallib with few of its entries. Zeros, which compress well, replace the others."""
    at, _, _, _, _, _, bitcode = struct.unpack_from("<7Q", library, 24)
    timed = {name.encode() for _, name in corpus.largest()}
    thinned, records = bytearray(len(library)), []
    for index, record in enumerate(_records(library)):
        tags = _tags(record)
        if index % EVERY == 0 or TESTED.search(tags[b"NAME"]) or tags[b"NAME"][:-1] in timed:
            records.append(record)
            first = bitcode + struct.unpack("<3Q", tags[b"OFFT"])[2]
            module = slice(first, first + struct.unpack("<Q", tags[b"MDSZ"])[0])
            thinned[module] = library[module]
    front = library[:at] + struct.pack("<I", len(records)) + b"".join(records)
    thinned[: len(front)] = front
    return bytes(thinned)


def main(folder: Path) -> None:
    for name in corpus.PACKAGES:
        shutil.copytree(corpus.package(name), folder / name)
    for library in [*(folder / "torch").iterdir(), *(folder / "mlx26").iterdir()]:
        library.write_bytes(thin(library.read_bytes()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
