"""The reflection file as dataclasses. docs/host-interface.md says what each field means."""

import base64
import dataclasses
import functools
import json
import types
import typing
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class Member:
    name: str = ""
    type_name: str = ""
    offset: int = 0
    size: int = 0
    count: int | None = None
    members: tuple["Member", ...] = ()
    kind: str | None = None
    id: int | None = None


@dataclass(frozen=True)
class Gate:
    name: str = ""
    constants: tuple[str, ...] = ()


@dataclass(frozen=True)
class Embedded:
    buffer: int = 0
    offset: int = 0
    id: int | None = None


@dataclass(frozen=True)
class Resource:
    kind: str = ""
    name: str = ""
    slot: int | None = None
    type_name: str | None = None
    used: bool = False
    read: bool = False
    written: bool = False
    set: int | None = None
    binding: int | None = None
    count: int | None = None
    descriptor: str | None = None
    gate: Gate | None = None
    address_space: str | None = None
    access: str | None = None
    size: int | None = None
    type_size: int | None = None
    type_align: int | None = None
    reachable_bytes: int | None = None
    table_index: int | None = None
    members: tuple[Member, ...] = ()
    spec_id: int | None = None
    element_size: int | None = None
    shape: str | None = None
    depth: bool = False
    texel: str | None = None
    format: str | None = None
    pixel_coordinates: bool = False
    state: dict[str, Any] | None = None
    embedded: Embedded | None = None
    heap: bool = False
    #: What the host puts in a buffer of constant data.
    data: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Constant:
    name: str = ""
    index: int | None = None
    type_name: str = ""
    required: bool = False
    spec_ids: tuple[int, ...] = ()
    spec_type: str | None = None
    defined_spec_id: int | None = None


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    kind: str = ""
    name: str = ""
    type_name: str | None = None
    builtin: str | None = None
    location: int | None = None
    index: int | None = None
    component_type: str | None = None
    components: int | None = None
    key: str | None = None
    interpolation: str | None = None
    per_primitive: bool = False
    per_point: bool = False


@dataclass(frozen=True)
class PushConstant:
    name: str = ""
    offset: int = 0
    size: int = 0


@dataclass(frozen=True)
class GroupSize:
    spec_ids: tuple[int, ...] | None = None
    fixed: tuple[int, ...] | None = None
    max_threads: int | None = None


@dataclass(frozen=True)
class ThreadgroupMemory:
    static_bytes: int = 0
    bytes_per_thread: int = 0


@dataclass(frozen=True)
class Simd:
    mode: str = ""
    subgroup_size: int | None = None


@dataclass(frozen=True)
class Mesh:
    topology: str = ""
    max_vertices: int = 0
    max_primitives: int = 0


@dataclass(frozen=True)
class Patch:
    domain: str = ""
    control_points: int | None = None


@dataclass(frozen=True)
class Reflection:
    version: int = 1
    name: str = ""
    stage: str = ""
    entry_point: str = ""
    target: str = ""
    capabilities: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    resources: tuple[Resource, ...] = ()
    constants: tuple[Constant, ...] = ()
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    push_constants: tuple[PushConstant, ...] = ()
    group_size: GroupSize | None = None
    threadgroup_memory: ThreadgroupMemory | None = None
    simd: Simd | None = None
    early_fragment_tests: bool = False
    effect: str | None = None
    mesh: Mesh | None = None
    patch: Patch | None = None
    payload_size: int | None = None
    intersection_functions: tuple[str, ...] = ()
    #: The file itself, which also has the keys that only one target gives.
    json: str = field(default="", repr=False, compare=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        reflection: Self = _convert(cls, {**json.loads(text), "json": text})
        return reflection


_field_types = functools.cache(typing.get_type_hints)


def _convert(wanted: Any, value: Any) -> Any:
    if isinstance(wanted, types.UnionType):
        return _convert(typing.get_args(wanted)[0], value)
    if typing.get_origin(wanted) is tuple:
        return tuple(_convert(typing.get_args(wanted)[0], item) for item in value)
    if isinstance(wanted, type) and dataclasses.is_dataclass(wanted):
        known = _field_types(wanted)
        return wanted(**{key: _convert(known[key], value[key]) for key in known.keys() & value})
    return base64.b64decode(value) if wanted is bytes else value
