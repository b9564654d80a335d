"""Counts what is in a SPIR-V module."""

import array
from dataclasses import dataclass

_HEADER_WORDS = 5
_TYPE_VECTOR, _TYPE_POINTER, _FUNCTION, _LOAD, _STORE = 23, 32, 54, 61, 62
#: Uniform, StorageBuffer and PhysicalStorageBuffer.
_BUFFER_CLASSES = (2, 12, 5349)


@dataclass
class Counts:
    #: Inside functions.
    instructions: int = 0
    #: Of buffers only, as are the next two.
    loads: int = 0
    vector_loads: int = 0
    stores: int = 0
    bytes: int = 0


def count(code: bytes) -> Counts:
    words, position = array.array("I", code), _HEADER_WORDS
    counts = Counts(bytes=len(code))
    vectors, pointer_types, pointers = set(), set(), set()
    while position < len(words):
        length, opcode = divmod(words[position], 1 << 16)
        first, second, third = [*words[position + 1 : position + length][:3], 0, 0, 0][:3]
        position += length
        if counts.instructions or opcode == _FUNCTION:
            counts.instructions += 1
        if opcode == _TYPE_VECTOR:
            vectors.add(first)
        elif opcode == _TYPE_POINTER and second in _BUFFER_CLASSES:
            pointer_types.add(first)
        elif first in pointer_types:
            # A type that an instruction starts with is that of its result.
            pointers.add(second)
        if opcode == _LOAD and third in pointers:
            counts.loads += 1
            counts.vector_loads += first in vectors
        counts.stores += opcode == _STORE and first in pointers
    return counts
