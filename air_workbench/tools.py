"""Runs air-opt and air-run, and reads what they print."""

import json
import os
import re
import shlex
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from air_workbench.command import Error


def call(*command: object) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    return subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )


def output_of(*command: object) -> str:
    """What a program prints, which must succeed."""
    done = call(*command)
    if done.returncode:
        message = re.sub(r"^air-\w+: error: ", "", done.stderr.strip())
        raise Error(message or f"{command[0]} ended with status {done.returncode}")
    return done.stdout


def first_error(text: str) -> str:
    """The message alone, without its file, line and entry."""
    found = re.search(r"^.*(?:error|refused): (?:in '.*?': )?(.*)", text, re.M)
    return found[1].strip() if found else ""


@dataclass(frozen=True)
class Entry:
    file: Path
    #: Both are empty for SPIR-V and MLIR, where the file is the entry.
    name: str = ""
    stage: str = ""

    @property
    def selection(self) -> list[str]:
        return [f"--entry={self.name}"] if self.name else []

    @property
    def words(self) -> list[str]:
        path = str(self.file)
        return [f"./{path}" if path.startswith(("-", "@")) else path, *self.selection]

    def __str__(self) -> str:
        return self.name or self.file.stem


def list_entries(file: Path) -> list[Entry]:
    try:
        listed = output_of("air-opt", *Entry(file).words, "--list")
    except Error as error:
        if str(error).endswith("--list needs a metallib or AIR"):
            return [Entry(file)]
        raise

    def unescape(name: str) -> str:
        def byte(escape: re.Match[bytes]) -> bytes:
            return b"\\" if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())

        return os.fsdecode(re.sub(rb"\\(\\|[0-9A-F]{2})", byte, name.encode()))

    rows = (line.rpartition(" ") for line in listed.splitlines())
    return [Entry(file, unescape(name), stage) for name, _, stage in rows]


def select_air(file: Path, name: str | None, why: str) -> Entry:
    """The entry that air-run would take."""
    entries = list_entries(file)
    if entries == [Entry(file)]:
        raise Error(f"{file} is not AIR, and {why}")
    chosen = [entry for entry in entries if name in (None, entry.name)]
    if len(chosen) != 1:
        raise Error(f"name one entry of {file} with --entry (air-opt --list shows them)")
    return chosen[0]


@dataclass
class Compilation:
    #: Empty unless it was refused.
    reason: str
    code: bytes = b""
    reflection: Any = None
    #: By pass and counter.
    statistics: Counter[tuple[str, str]] = field(default_factory=Counter)
    milliseconds: float = 0
    warnings: list[str] = field(default_factory=list)


def _read_statistics(log: str) -> Counter[tuple[str, str]]:
    statistics: Counter[tuple[str, str]] = Counter()
    for name, lines in re.findall(r"^ *(\S+)\n((?: +\(S\) .*\n)+)", log, re.M):
        for count, counter in re.findall(r"\(S\) +(\d+) (\S+)", lines):
            statistics[name, counter] += int(count)
    return +statistics


def compile_to(module: Path, words: Sequence[str], program: object = "air-opt") -> Compilation:
    """Writes `module`, and its reflection beside it."""
    reflection = module.with_suffix(".json")
    reports = "--mlir-timing", "--mlir-pass-statistics", "--mlir-pass-statistics-display=list"
    done = call(program, *words, "-o", module, f"--reflect={reflection}", *reports)
    if done.returncode:
        return Compilation(first_error(done.stderr) or f"ended with status {done.returncode}")
    total = re.search(r"Total Execution Time: ([\d.]+) seconds", done.stderr)
    if not total:
        raise Error("air-opt printed no timing as text")
    return Compilation(
        "",
        module.read_bytes(),
        json.loads(reflection.read_text()),
        _read_statistics(done.stderr),
        1000 * float(total[1]),
        re.findall(r"^.*warning: (?:in '.*?': )?(.*)", done.stderr, re.M),
    )


@dataclass
class Verdict:
    """What air-run says of one job."""

    status: str
    message: str = ""
    printed: str = ""
    times_ms: list[float] = field(default_factory=list)
    #: Its standard error.
    log: str = ""

    def __str__(self) -> str:
        return f"{self.status}: {self.message}" if self.message else self.status


class Runner:
    """Runs jobs in lasting air-run processes, since opening a device takes longer than most jobs.

    A plugin's patterns stay once they are loaded, so each set of plugins has a process of its own.
    """

    def __init__(self, scratch: Path) -> None:
        self._log = scratch / "air-run.log"
        self._processes: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for process in self._processes.values():
            process.communicate()

    def run(self, *words: str) -> Verdict:
        line = shlex.join(words)
        if "\n" in line:
            return Verdict("error", "a name or a flag holds a line break")
        plugins = tuple(word for word in words if word.lstrip("-").startswith("load-pass-plugin="))
        self._log.write_bytes(b"")
        if plugins not in self._processes:
            with self._log.open("ab") as log:
                self._processes[plugins] = subprocess.Popen(
                    ["air-run", "--batch=-", *plugins],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    bufsize=0,
                )
        process = self._processes[plugins]
        assert process.stdin and process.stdout
        process.stdin.write(os.fsencode(line) + b"\n")
        answer = process.stdout.readline()
        printed = self._log.read_text(errors="replace")
        if not answer:
            raise Error(f"air-run has ended: {printed.strip()}")
        reply = json.loads(answer)
        details = {key: reply[key] for key in ("message", "printed", "times_ms") if key in reply}
        return Verdict(reply["status"], **details, log=printed)
