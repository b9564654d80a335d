"""Guesses at a dispatch that a kernel can run, from its reflection alone."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

ELEMENTS = {
    "char": "i8", "short": "i16", "int": "i32", "long": "i64", "bool": "u8",
    "uchar": "u8", "ushort": "u16", "uint": "u32", "ulong": "u64",
    "half": "f16", "bfloat": "bf16", "float": "f32",
}  # fmt: skip

SIZES = {scalar: int(element.lstrip("iubf")) // 8 for scalar, element in ELEMENTS.items()}

#: What an entry gets when it asks for a function constant. Those not listed are 0.
CONSTANTS = {
    "M": 64, "N": 64, "K": 64, "R": 64, "C": 64, "H": 1, "D": 32, "Q_data_type": 3,
    "M_simd": 16, "N_simd": 16, "K_simd": 32, "M_splits": 2, "N_splits": 2,
    "R_simd": 8, "C_simd": 32, "R_splits": 4, "alpha": 1, "forward": 1,
    "NUM_BOXES": 8, "THREADGROUP_FFT_SIZE": 64, "blocks": 2,
    "elems_per_thread_": 4, "is_power_of_2_": 1, "radix_4_steps_": 2,
    "rader_m_": 1, "rader_4_steps_": 2,
}  # fmt: skip

#: Integer parameters whose names say that they are no extent or stride.
SPECIAL = {
    r"swizzle|offset$|_off$|^pad$|^[ij]0$|weight_base": 0,
    r"_ndim|_dim$(?<!head_dim)|iterations|non_\w+_reductions|groups$|^str$|dil$|factor": 1,
    r"^ndim|^tiles_|^N[QK]|^[BH]$|partitions$|blocks$|_tiles$|^wS$|weight_size|^round|^T$": 2,
}
#: Buffers of positions in other buffers.
POSITIONS = re.compile(r"indices|offset|targets|segments|partitions|raders_g")


@dataclass(frozen=True)
class Guess:
    """Every extent and stride has one `size`."""

    size: int
    group: tuple[int, ...]
    elements: int
    groups: str = "1"


GUESSES = [
    Guess(37, (64,), 1 << 14, "2,2"),
    Guess(64, (32, 2), 1 << 15),
    Guess(128, (128,), 1 << 16),
    Guess(8, (32,), 1 << 16),
    Guess(512, (32, 2), 1 << 19),
    Guess(16, (1, 1, 4), 1 << 16),
    Guess(32, (256,), 1 << 17),
    Guess(64, (1024,), 1 << 17),
    Guess(1, (1,), 1 << 16),
]


def _leaves(item: Any, offset: int = 0) -> Iterator[tuple[int, str, str]]:
    """The offset, Metal type and name of each scalar in a buffer's pointee or a member."""
    size = item.get("type_size") or item.get("size", 0)
    for index in range(item.get("count", 1) if "offset" in item else 1):
        start = offset + index * size
        for member in item.get("members", []):
            yield from _leaves(member, start + member["offset"])
        if "members" not in item:
            match = re.fullmatch(r"(?:packed_)?([a-z]+)([234]?)", item.get("type_name", ""))
            scalar, lanes = match.groups() if match and match[1] in SIZES else ("float", "")
            for lane in range(int(lanes or 1)):
                yield start + lane * SIZES[scalar], scalar, item.get("name", "")


def _parameter(scalar: str, name: str, guess: Guess, rng: random.Random) -> float:
    if scalar == "bool":
        return rng.randrange(2)
    if "f" in ELEMENTS[scalar]:
        return rng.randrange(2, 12) / 8
    special = [value for pattern, value in SPECIAL.items() if re.search(pattern, name)]
    return special[0] if special else min(guess.size, 127 if "char" in scalar else guess.size)


def buffer_data(resource: Any, guess: Guess, rng: random.Random) -> str:
    """air-run's DATA for one buffer."""
    leaves = list(_leaves(resource))
    scalars = {scalar for _, scalar, _ in leaves}
    constant = resource["address_space"] == "constant"
    if "size" in resource or len(scalars) > 1 or (constant and scalars <= {"int", "long"}):
        stride = resource.get("type_size") or resource.get("size") or 4
        length = resource.get("size") or stride * (16 if len(leaves) < 4 else 2)
        values, end = [], 0
        for start in range(0, length, stride):
            for offset, scalar, name in leaves:
                values += ["u8:0"] * (start + offset - end)
                values.append(f"{ELEMENTS[scalar]}:{_parameter(scalar, name, guess, rng)}")
                end = start + offset + SIZES[scalar]
        return ",".join(values + ["u8:0"] * (length - end))
    (scalar,) = scalars or {"float"}
    small = scalar == "bool" or (
        "f" not in ELEMENTS[scalar] and POSITIONS.search(resource.get("name", ""))
    )
    return (
        f"random:{ELEMENTS[scalar]}:{guess.elements}:{rng.getrandbits(30)}{':0:1' if small else ''}"
    )


def _texture(resource: Any, rng: random.Random) -> str:
    suffix, element = {"float": ("f", "f32"), "uint": ("ui", "u32"), "int": ("i", "i32")}[
        resource["texel"]
    ]
    return f"format=rgba32{suffix},size=64x64,random:{element}:{4 * 64 * 64}:{rng.getrandbits(30)}"


def arguments(reflection: Any, guess: Guess, rng: random.Random) -> list[str]:
    """air-run's arguments for one guess."""
    limit = reflection["group_size"].get("max_threads", 1024)
    # A kernel that bounds its group usually needs exactly that many threads.
    group = guess.group if limit == 1024 else (limit,)
    words = [f"--group-size={','.join(map(str, group))}", f"--groups={guess.groups}"]
    for resource in reflection["resources"]:
        kind, slot = resource["kind"], resource.get("slot")
        if kind == "buffer":
            words.append(f"--buffer={slot}={buffer_data(resource, guess, rng)}")
        elif kind == "threadgroup_buffer":
            words.append(f"--threadgroup-memory={slot}=16384")
        elif kind == "texture":
            words.append(f"--texture={slot}={_texture(resource, rng)}")
    way = rng.choice(["--constant", "--specialize"])
    for constant in reflection.get("constants", []):
        other = rng.randrange(2) if constant["type_name"] == "bool" else 0
        words.append(f"{way}={constant['name']}={CONSTANTS.get(constant['name'], other)}")
    # These are no specialization constants, since they only decide which resources exist.
    gates = [each["gate"]["constants"] for each in reflection["resources"] if "gate" in each]
    specialized = {constant["name"] for constant in reflection.get("constants", [])}
    for name in sorted({name for gate in gates for name in gate} - specialized):
        words.append(f"--constant={name}=1")
    return words
