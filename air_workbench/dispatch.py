"""The dispatches to try an entry with: the one that is given, or else guesses."""

import dataclasses
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from air_workbench import flags as sorting
from air_workbench import inputs, tools
from air_workbench.command import Error

#: The statuses that say that a guess does not suit a kernel.
UNSUITED = ("fault", "unwritten")


def guesses(reflection: Any) -> Iterator[list[str]]:
    for each in inputs.GUESSES:
        # In a second row of groups, a kernel of one dimension would race with itself.
        row = dataclasses.replace(each, groups=each.groups.partition(",")[0])
        yield inputs.arguments(reflection, row, random.Random(0))


def complete(flags: Sequence[str], guessed: Sequence[str]) -> list[str]:
    """The flags, with that part of a guess which they do not give themselves."""

    def subject(flag: str) -> list[str]:
        return flag.lstrip("-").replace("specialize=", "constant=", 1).split("=")[:-1][:2]

    if sorting.has_dispatch(flags):
        return list(flags)
    given = [subject(flag) for flag in flags]
    return [*flags, *(flag for flag in guessed if subject(flag) not in given)]


def find_failure(
    entry: tools.Entry, flags: Sequence[str], runner: tools.Runner, scratch: Path
) -> tuple[list[str], tools.Verdict]:
    """Flags with a dispatch on which `air-run --check` fails, and how it fails."""
    candidates: Iterator[list[str]] = iter([[]])
    if not sorting.has_dispatch(flags):
        if entry.stage != "kernel":
            raise Error(f"a draw of '{entry}' cannot be guessed: give one, as for air-run")
        words = [*entry.words, *sorting.for_import(flags)]
        compiled = tools.compile_to(scratch / "guess.spv", words)
        if compiled.reason:
            raise Error(compiled.reason)
        candidates = guesses(compiled.reflection)
    verdicts = []
    for guessed in candidates:
        job = complete(flags, guessed)
        verdict = runner.run(*entry.words, "--check", *job)
        if verdict.status == "different":
            return job, verdict
        verdicts.append((job, verdict))
    if any(verdict.status == "equal" for _, verdict in verdicts):
        how = "" if len(verdicts) == 1 else " on the guessed dispatches; give one, as for air-run"
        raise Error(f"nothing fails: '{entry}' agrees with the reference{how}")
    job, verdict = verdicts[0]
    if verdict.status == "refused":
        return job, verdict
    how = "" if len(verdicts) == 1 else "; no dispatch could be guessed: give one, as for air-run"
    raise Error(f"the results cannot be compared ({verdict}){how}")
