"""Writes the parts of a lit file."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from air_workbench import flags as sorting
from air_workbench.command import tool_folders

_VALUE = re.compile(r"%([\w$.-]+)")
_RESULTS = re.compile(r" *%[^=(]* = ")
#: What is left of a line when its arguments and attributes, which are mostly reflection, are gone.
_HEAD = re.compile(r" *air\.entry [^(]*|.*?(?= attributes \{)|.*")


def _from_test(file: str, folder: Path) -> str:
    """lit runs a test in another folder; %S is the test's own."""
    return file if os.path.isabs(file) else f"%S/{os.path.relpath(file, folder.resolve())}"


def command(tool: str, flags: Sequence[str], folder: Path | None = None) -> str:
    """The tool on %s, for a test in `folder`, or to run from here."""
    words = []
    for flag in flags:
        word = flag.replace("%", "%%")
        if folder and (file := sorting.named_file(flag)) and "%" not in file:
            word = word.removesuffix(file) + _from_test(file, folder)
        words.append(word)
    return shlex.join([tool, "%s", *words])


def relocate(test: str, folder: Path) -> str:
    """A shell command that was run from here, for a test in `folder`."""

    def move(word: re.Match[str]) -> str:
        is_file = re.search("[./]", word[0]) and os.path.isfile(word[0])
        return _from_test(word[0], folder) if is_file else word[0]

    return re.sub(r"""[^\s=,'"@|<>;&()]+""", move, test)


def check_lines(ir: str, prefix: str) -> Iterator[str]:
    """These match the IR line by line, whatever its values are called."""
    variables: dict[str, str] = {}
    for number, whole in enumerate(filter(None, ir.splitlines())):
        head, results = _HEAD.match(whole), _RESULTS.match(whole)
        assert head
        # A name is used again for another value, once the first is out of scope.
        defined = _VALUE.findall(results[0]) if results else []
        pieces = _VALUE.split(head[0].strip())
        pieces[::2] = [
            re.sub(r"\[(?=\[)|\{(?=\{)", lambda first: f"{{{{\\{first[0]}}}}}", text)
            for text in pieces[::2]
        ]
        for index in range(1, len(pieces), 2):
            name = pieces[index]
            if name in variables and name not in defined:
                pieces[index] = f"%[[{variables[name]}]]"
            else:
                variable = variables.setdefault(name, f"V{len(variables)}")
                pieces[index] = f"%[[{variable}:[^ ,]+]]"
        yield f"{prefix}{'-NEXT' if number else ''}: {''.join(pieces)}"


def has_configuration(folder: Path) -> bool:
    folders = [folder.resolve(), *folder.resolve().parents]
    names = "lit.cfg.py", "lit.cfg", "lit.site.cfg.py", "lit.site.cfg"
    return any((each / name).exists() for each in folders for name in names)


def configuration() -> str:
    return f"""\
import os

import lit.formats

config.name = "reduced"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".ll"]
config.environment.update(os.environ)
config.environment["PATH"] = os.pathsep.join([*{tool_folders()!r}, os.environ["PATH"]])
"""
