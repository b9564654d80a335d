"""The statistics and remarks of a compilation."""

import json
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Remark:
    #: The pass's flag, without dashes in front.
    pass_name: str
    #: Whether the pass changed something, or left it.
    kind: Literal["passed", "missed"]
    #: Names the access or instruction, and then says what happened to it or why not.
    message: str
    #: "file:line:column"; empty where the input has no line.
    location: str
    #: The pattern's label, or a word or two for the reason.
    name: str = ""


def read_statistics(report: bytes) -> dict[str, dict[str, int]]:
    return {row["pass"]: row["counters"] for row in json.loads(report)["statistics"]}


def read_remarks(report: bytes) -> list[Remark]:
    return [
        Remark(
            row["pass"],
            row["kind"],
            dict(row["arguments"])["Remark"],
            f"{row['file']}:{row['line']}:{row['column']}" if row["line"] else "",
            row["name"],
        )
        for row in json.loads(report)["remarks"]
    ]
