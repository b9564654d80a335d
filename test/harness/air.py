"""Writes AIR as LLVM text, with the metadata that describes each argument.

    kernel("store i32 $(mul i32 %id, 2), p1 %out[i32, %id]", buffer("out", 0), THREAD)

In a body, `p0` to `p7` are the pointer types; `$(instruction)` is that instruction's result,
computed just before the line; `p1 %base[type, index]` points to an element. `air.*` functions are
declared from their calls, and the closing `ret` may be left out.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

HEADER = (
    'target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-'
    "f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-"
    'v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"\n'
    'target triple = "air64_v26-apple-macosx14.0.0"\n'
)

#: Each Metal scalar's LLVM type, size, and Itanium code.
SCALARS = {
    "bool": ("i1", 1, "b"),
    "char": ("i8", 1, "c"),
    "uchar": ("i8", 1, "h"),
    "short": ("i16", 2, "s"),
    "ushort": ("i16", 2, "t"),
    "int": ("i32", 4, "i"),
    "uint": ("i32", 4, "j"),
    "long": ("i64", 8, "l"),
    "ulong": ("i64", 8, "m"),
    "half": ("half", 2, "Dh"),
    "bfloat": ("bfloat", 2, "DF16b"),
    "float": ("float", 4, "f"),
}


class Raw(str):
    """Metadata text to write as it is, where a plain string would be quoted."""


Field = str | int | Sequence["Field"]


def node(field: Field) -> str:
    if isinstance(field, Raw):
        return field
    if isinstance(field, str):
        return f'!"{field}"'
    if isinstance(field, int):
        return f"i32 {field}"
    return "!{" + ", ".join(map(node, field)) + "}"


def _split(metal_type: str) -> tuple[str, int]:
    scalar = metal_type.rstrip("234")
    return scalar, int(metal_type.removeprefix(scalar) or 1)


def llvm_type(metal_type: str) -> str:
    scalar, lanes = _split(metal_type)
    return SCALARS[scalar][0] if lanes == 1 else f"<{lanes} x {SCALARS[scalar][0]}>"


def size_of(metal_type: str) -> int:
    scalar, lanes = _split(metal_type)
    return SCALARS[scalar][1] * (4 if lanes == 3 else lanes)


@dataclass(frozen=True)
class Argument:
    """An input or an output of an entry."""

    name: str
    type: str
    type_name: str
    role: tuple[Field, ...]

    def fields(self) -> list[Field]:
        return [*self.role, "air.arg_type_name", self.type_name, "air.arg_name", self.name]

    def numbered(self, index: int) -> list[Field]:
        return [index, *self.fields()]

    def gated(self, constant: str) -> "Argument":
        """The argument, existing only where this bool function constant is true."""
        gate: Field = [Raw(f"p2 @{constant}.gate"), "bool", constant]
        return replace(self, role=("air.function_constant", gate, *self.role))


@dataclass(frozen=True)
class Struct:
    """A buffer's pointee. A member is (offset, what it is, array length or 0)."""

    name: str
    size: int
    members: Sequence[tuple[int, "Argument | Struct", int]]

    def fields(self) -> list[Field]:
        fields: list[Field] = []
        for offset, member, count in self.members:
            if isinstance(member, Struct):
                fields += ["air.struct_type_info", member.fields(), offset, member.size, count]
                fields += [member.name, member.name.lower(), "air.indirect_argument", 0]
                continue
            size = 8 if re.fullmatch(r"p\d", member.type) else size_of(member.type_name)
            fields += [offset, size, count, member.type_name, member.name]
            if member.role:
                fields += ["air.indirect_argument", member.numbered(0)]
        return fields


def value(name: str, metal_type: str, *role: Field) -> Argument:
    """A builtin or a stage output, by its role; without one, a struct's plain member."""
    return Argument(name, llvm_type(metal_type), metal_type, role)


def builtin(name: str, role: str, metal_type: str = "uint") -> Argument:
    return value(name, metal_type, f"air.{role}")


THREAD = builtin("id", "thread_position_in_grid")


def buffer(
    name: str,
    slot: int,
    pointee: str | Struct = "uint",
    *,
    space: int = 1,
    access: str = "read_write",
    reference: bool = False,
    count: int = 1,
) -> Argument:
    """A pointer, or a `reference`, in device (1), constant (2) or threadgroup (3) memory."""
    kind = "air.buffer"
    layout: list[Field] = []
    if isinstance(pointee, Struct):
        type_name, size, align = pointee.name, pointee.size, min(16, pointee.size & -pointee.size)
        layout = ["air.struct_type_info", pointee.fields()]
        if "air.indirect_argument" in node(layout):
            kind = "air.indirect_buffer"
    else:
        type_name, size, align = pointee, size_of(pointee), size_of(pointee)
    role: list[Field] = [kind, "air.buffer_size", size] if reference else [kind]
    role += ["air.location_index", slot, count, "air.read" if space == 2 else f"air.{access}"]
    role += ["air.address_space", space, *layout]
    role += ["air.arg_type_size", size, "air.arg_type_align_size", align]
    pointer = f"p{space}" if count == 1 else f"[{count} x p{space}]"
    return Argument(name, pointer, type_name, tuple(role))


def texture(
    name: str,
    slot: int,
    shape: str = "texture2d",
    texel: str = "float",
    access: str = "sample",
    count: int = 1,
) -> Argument:
    """A texture; with a `count`, a pointer to an array of them in thread memory."""
    type_name = f"{shape}<{texel}, {access}>"
    role = ("air.texture", "air.location_index", slot, count, f"air.{access}")
    if count == 1:
        return Argument(name, "p1", type_name, role)
    return Argument(name, "p0", f"array<{type_name}, {count}>", role)


def sampler(name: str, slot: int) -> Argument:
    return Argument(name, "p2", "sampler", ("air.sampler", "air.location_index", slot, 1))


def attribute(name: str, index: int, metal_type: str) -> Argument:
    return value(name, metal_type, "air.vertex_input", "air.location_index", index, 1)


def varying(name: str, metal_type: str, *interpolation: str) -> Argument:
    """A vertex output; with an `interpolation` ("flat"; "center", "perspective"), its input."""
    scalar, lanes = _split(metal_type)
    key = f"generated({len(name)}{name}{f'Dv{lanes}_' if lanes > 1 else ''}{SCALARS[scalar][2]})"
    role = "air.fragment_input" if interpolation else "air.vertex_output"
    return value(name, metal_type, role, key, *(f"air.{word}" for word in interpolation))


def color(attachment: int = 0, metal_type: str = "float4", index: int = 0) -> Argument:
    return value(f"color{attachment}_{index}", metal_type, "air.render_target", attachment, index)


POSITION = builtin("position", "position", "float4")
FRAGMENT_POSITION = value("position", "float4", "air.position", "air.center", "air.no_perspective")


def _expand(text: str) -> str:
    numbers = itertools.count()
    lines = []
    element = re.compile(r"(p\d) ([%@][\w.]+)\[(<[^>]*>|\w+), ([^\[\]]*)\]")
    while element.search(text):
        text = element.sub(r"\1 $(getelementptr \3, \1 \2, i32 \4)", text)
    for line in text.splitlines():
        while (start := line.rfind("$(")) >= 0:
            depths = itertools.accumulate((c == "(") - (c == ")") for c in line[start + 1 :])
            end = start + 1 + list(depths).index(0)
            name = f"%t.{next(numbers)}"
            lines.append(f"  {name} = {line[start + 2 : end]}")
            line = line[:start] + name + line[end + 1 :]
        lines.append(line)
    return "\n".join(lines)


_TYPE = r"<\d+ x \w+>|\{[^}]*\}|\w+"
_CALL = re.compile(rf"call (?:fast )?({_TYPE}) @(air\.[\w.]+)\((.*)\)")


def operand_types(operands: str) -> list[str]:
    """The type that starts each operand of a comma-separated list."""
    flat = re.sub(r"<[^<>]*,[^<>]*>|\([^()]*\)", "", operands)
    return re.findall(rf"(?:^|,)\s*({_TYPE})", flat)


def _function_constants(constants: Sequence[tuple[str, str]]) -> str:
    """The constants' globals, and the initializer that copies them."""
    lines, body = [], []
    nodes: list[Field] = []
    for index, (name, metal_type) in enumerate(constants):
        stored = llvm_type(metal_type.replace("bool", "uchar"))
        given = f"@_Z{len(name)}{name}.MTL_FC_INIT_{index}_{SCALARS[_split(metal_type)[0]][2]}"
        lines += [
            f"{given} = internal addrspace(2) externally_initialized constant {stored} undef, "
            'section "air.fc_initializer"',
            f"@{name} = internal addrspace(2) global {stored} undef",
            f"@{name}.defined = internal addrspace(2) global i8 undef",
        ]
        defined = f"$(call i1 @air.is_function_constant_defined(p2 {given}))"
        body += [
            f"%{name} = load {stored}, p2 {given}",
            f"store {stored} %{name}, p2 @{name}",
            f"store i8 $(zext i1 {defined} to i8), p2 @{name}.defined",
        ]
        if metal_type == "bool":
            lines.append(f"@{name}.gate = internal addrspace(2) global i8 undef")
            gate = f"$(call i8 @air.normalize_function_constant_predicate.i8(i8 %{name}))"
            body.append(f"store i8 {gate}, p2 @{name}.gate")
        nodes.append([Raw(f"p2 {given}"), metal_type, name, index, Raw("i1 false")])
    constructor = "{ i32, ptr, ptr }"
    lines += [
        f"@llvm.global_ctors = appending global [1 x {constructor}] "
        f"[{constructor} {{ i32 65535, ptr @initialize, ptr null }}]",
        'define internal void @initialize() section "air.static_init" {',
        *body,
        "ret void\n}",
        *(f"!air.function_constants = {node(item)}" for item in nodes),
    ]
    return "\n".join(lines)


def entry(
    stage: str,
    name: str,
    body: str,
    inputs: Sequence[Argument],
    outputs: Sequence[Argument] = (),
    attributes: Sequence[Field] = (),
) -> str:
    """An entry for `module`. A vertex or fragment body ends by defining `%NAME` for each output."""
    result = "<{ " + ", ".join(output.type for output in outputs) + " }>" if outputs else "void"
    returned = "undef"
    for index, output in enumerate(outputs):
        returned = f"$(insertvalue {result} {returned}, {output.type} %{output.name}, {index})"
    if not re.search(r"^\s*(ret|br|unreachable)\b[^\n]*\s*\Z", body[-400:], re.MULTILINE):
        body += f"\n  ret {result} {returned if outputs else ''}"
    parameters = ", ".join(f"{argument.type} %{argument.name}" for argument in inputs)
    described: list[Field] = [
        Raw(f"ptr @{name}"),
        [output.fields() for output in outputs],
        [argument.numbered(index) for index, argument in enumerate(inputs)],
        *attributes,
    ]
    return f"define {result} @{name}({parameters}) {{\n{body}\n}}\n!air.{stage} = {node(described)}"


def constexpr_sampler(name: str, state: int) -> str:
    """A sampler `@NAME`, from the bits of its state."""
    return (
        f"@{name} = internal addrspace(2) constant i64 {(state | 1 << 63) - (1 << 64)}\n"
        f"!air.sampler_states = {node(['air.sampler_state', Raw(f'p2 @{name}')])}"
    )


def module(*parts: str, constants: Sequence[tuple[str, str]] = ()) -> str:
    """Entries, functions and globals as one module. `constants` are (name, Metal type).

    A body loads function constant NAME from `p2 @NAME`, and whether it is given from the i8
    `p2 @NAME.defined`.
    """
    versions = [
        f"!air.version = {node([2, 6, 0])}",
        f"!air.language_version = {node(['Metal', 3, 1, 0])}",
    ]
    initializer = [_function_constants(constants)] if constants else []
    text = _expand("\n".join([*parts, *initializer, *versions]))
    declared = {
        name: f"declare {result} @{name}({', '.join(operand_types(operands))}) convergent nounwind"
        for result, name, operands in _CALL.findall(text)
    }
    # Named metadata takes only numbered nodes, and LLVM joins lists of one name.
    numbers = itertools.count()
    text = re.sub(
        r"^(!air\.\w+) = (.*)$",
        lambda match: "{0} = !{{!{1}}}\n!{1} = {2}".format(match[1], next(numbers), match[2]),
        text,
        flags=re.MULTILINE,
    )
    text = "\n".join([text, *declared.values(), ""])
    text = re.sub(r"(?<![\w.%@\"])p([0-9])(?![\w.:])", r"ptr addrspace(\1)", text)
    return HEADER + text.replace(" addrspace(0)", "")


def kernel(
    body: str,
    *inputs: Argument,
    name: str = "test",
    prelude: str = "",
    constants: Sequence[tuple[str, str]] = (),
) -> str:
    """A module of one kernel. `prelude` holds its globals and helper functions."""
    return module(prelude, entry("kernel", name, body, inputs), constants=constants)


def without_aliases(source: str) -> str:
    """The module, with what Apple's compiler promises of each buffer."""
    return re.sub(
        r"^define .*",
        lambda line: line[0].replace("addrspace(1) %", 'addrspace(1) "air-buffer-no-alias" %'),
        source,
        flags=re.M,
    )


def map_kernel(result: str, expression: str, *operands: str) -> str:
    """A kernel that stores `expression` of `%a`, `%b`... to the buffer after theirs."""
    named = list(zip("abcd", operands, strict=False))
    loads = [f"%{name} = load {type}, p1 %{name}.in[{type}, %id]" for name, type in named]
    buffers = [buffer(f"{name}.in", slot) for slot, (name, _) in enumerate(named)]
    store = f"store {result} $({expression}), p1 %out[{result}, %id]"
    return kernel("\n".join([*loads, store]), *buffers, buffer("out", len(named)), THREAD)
