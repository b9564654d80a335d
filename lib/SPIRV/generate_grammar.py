"""Turns SPIRV-Headers' grammar into the tables of Grammar.cpp."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

NEVER_CORE = 0xFFFFFFFF


def version_of(entry: Entry) -> int:
    """The first version that has the entry without an extension, as in a module's header."""
    version = entry.get("version", "None" if "extensions" in entry else "1.0")
    if version == "None":
        return NEVER_CORE
    major, minor = version.split(".")
    return int(major) << 16 | int(minor) << 8


def vendor_rank(name: str) -> int:
    """Orders aliases: core first, then Khronos, then several vendors, then one."""
    if "KHR" in name:
        return 1
    if "EXT" in name:
        return 2
    return 3 if name.startswith("SPV_") or name[-2:].isupper() else 0


def number(value: int | str) -> int:
    return int(value, 0) if isinstance(value, str) else value


def merge_aliases(entries: list[Entry], name: str, value: str) -> list[Entry]:
    """One entry per value, sorted by it, with what any of its aliases allows."""
    aliases: dict[int, list[Entry]] = {}
    for entry in entries:
        aliases.setdefault(number(entry[value]), []).append(entry)
    return [
        min(group, key=lambda entry: vendor_rank(entry[name]))
        | {
            "core": min(map(version_of, group)),
            "extensions": [name for entry in group for name in entry.get("extensions", [])],
        }
        for _, group in sorted(aliases.items())
    ]


class Tables:
    """Collects the arrays that rows point to, each distinct one once."""

    def __init__(self) -> None:
        self.arrays: dict[tuple[str, str], str] = {}

    def array(self, element: str, items: Iterable[str]) -> str:
        body = ", ".join(items)
        if not body:
            return "{}"
        return self.arrays.setdefault((element, body), f"list{len(self.arrays)}")

    def operands(self, operands: list[Entry]) -> str:
        return self.array(
            "OperandInfo",
            (
                f"{{Kind::{operand['kind']}, {str(operand.get('quantifier') == '*').lower()}}}"
                for operand in operands
                if not operand["kind"].startswith("IdResult")
            ),
        )

    def availability(self, entry: Entry) -> str:
        capabilities = (f"spv::Capability{name}" for name in entry.get("capabilities", []))
        extension = min(entry.get("extensions", []), key=vendor_rank, default="")
        listed = self.array("spv::Capability", capabilities)
        return f'{{{entry.get("core", 0)}u, {listed}, "{extension}"}}'

    def instruction(self, entry: Entry, opcode: str) -> str:
        operands = entry.get("operands", [])
        has_result = str(any(operand["kind"] == "IdResult" for operand in operands)).lower()
        has_type = str(any(operand["kind"] == "IdResultType" for operand in operands)).lower()
        return (
            f'{{"{entry["opname"]}", "{entry.get("class", "")}", {opcode}, {has_type}, '
            f"{has_result}, {self.operands(operands)}, {self.availability(entry)}}}"
        )

    def kind(self, kind: Entry) -> str:
        enumerants = (
            f'{{"{entry["enumerant"]}", {number(entry["value"])}u, '
            f"{self.operands(entry.get('parameters', []))}, {self.availability(entry)}}}"
            for entry in merge_aliases(kind.get("enumerants", []), "enumerant", "value")
        )
        return f"{{Category::{kind['category']}, {self.array('Enumerant', enumerants)}}}"


def main(headers: Path, output: Path) -> None:
    core = json.loads((headers / "spirv.core.grammar.json").read_text())
    glsl = json.loads((headers / "extinst.glsl.std.450.grammar.json").read_text())
    tables = Tables()
    instructions = [
        tables.instruction(entry, f"spv::{entry['opname']}, 0")
        for entry in merge_aliases(core["instructions"], "opname", "opcode")
    ]
    extended = [
        tables.instruction(
            entry | {"opname": "GL." + entry["opname"]},
            f"spv::OpExtInst, {entry['opcode']}",
        )
        for entry in glsl["instructions"]
    ]
    kinds = [tables.kind(kind) for kind in core["operand_kinds"]]
    rows = ",\n".join
    lines = [
        "#ifdef GET_KINDS",
        rows(kind["kind"] for kind in core["operand_kinds"]),
        "#else",
        *(f"constexpr {row} {name}[] = {{{body}}};" for (row, body), name in tables.arrays.items()),
        f"constexpr Instruction coreInstructions[] = {{\n{rows(instructions)}}};",
        f"constexpr Instruction glslInstructions[] = {{\n{rows(extended)}}};",
        f"constexpr KindInfo kinds[] = {{\n{rows(kinds)}}};",
        "#endif\n",
    ]
    output.write_text("\n".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
