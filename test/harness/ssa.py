"""Writes any control-flow graph in SSA form, from assignments to variables."""

import itertools
import re
from collections import defaultdict


class Function:
    """A function body. `values` maps each variable to the value that it now has."""

    def __init__(self, types: dict[str, str]) -> None:
        self.types = types
        self.values: dict[str, str] = {}
        self._numbers = itertools.count()
        self._block = "entry"
        self._lines: dict[str, list[str]] = {"entry": []}
        self._edges: dict[str, list[tuple[str, dict[str, str]]]] = defaultdict(list)

    def do(self, instruction: str) -> None:
        self._lines[self._block].append(f"  {instruction}")

    def let(self, instruction: str) -> str:
        name = f"%r{next(self._numbers)}"
        self.do(f"{name} = {instruction}")
        return name

    def label(self, hint: str) -> str:
        return f"{hint}{next(self._numbers)}"

    def end(self, terminator: str) -> None:
        self.do(terminator)
        for target in re.findall(r"label %(\w+)", terminator):
            self._edges[target].append((self._block, dict(self.values)))

    def begin(self, label: str) -> None:
        self._block, self._lines[label] = label, []
        self.values = {variable: f"%{variable}.{label}" for variable in self.types}

    def jump(self, target: str) -> None:
        self.end(f"br label %{target}")

    def branch(self, condition: str, taken: str, other: str) -> None:
        self.end(f"br i1 {condition}, label %{taken}, label %{other}")

    def text(self) -> str:
        """The body, with a phi only where different values meet."""
        same: dict[str, str] = {}

        def resolve(value: str) -> str:
            while value in same:
                value = same[value]
            return value

        phis = {
            f"%{variable}.{label}": (label, variable)
            for label in self._edges
            for variable in self.types
        }
        count = -1
        while count != len(phis):
            count = len(phis)
            for phi, (label, variable) in list(phis.items()):
                incoming = {resolve(values[variable]) for _, values in self._edges[label]} - {phi}
                if len(incoming) == 1:
                    same[phi] = incoming.pop()
                    del phis[phi]

        heads = defaultdict(list)
        for phi, (label, variable) in phis.items():
            arms = ", ".join(f"[{values[variable]}, %{at}]" for at, values in self._edges[label])
            heads[label].append(f"  {phi} = phi {self.types[variable]} {arms}")
        text = "\n".join(
            line
            for label, body in self._lines.items()
            for line in (f"{label}:", *heads[label], *body)
        )
        return re.sub(r"%\w+\.\w+", lambda match: resolve(match[0]), text)
