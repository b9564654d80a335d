"""The kinds of failure that a reduction keeps, each with its lines for a lit file."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from air_workbench import flags as sorting
from air_workbench import lit, tools
from air_workbench.command import Error

_MOST_CHECKED_VALUES = 64
#: A number in a flag that says how large a dispatch or a buffer is.
_SIZE = re.compile(r"^--(?:threads|groups|group-size)=[\d,]+$|(?:random:\w+|zeros):\d+")


class WrongResult:
    """`air-run --check` says that the result is different."""

    def __init__(self, file: Path, flags: Sequence[str], runner: tools.Runner) -> None:
        self._flags, self._runner = list(flags), runner
        # If an experiment is at fault, the reduction must not stray to another fault.
        self._is_experiment = self._run(file, sorting.without_experiments(flags)).status == "equal"
        # Many cuts make an endless loop, which the reference should not follow for long.
        limits = [] if sorting.values(flags, "max-steps") else [10**4, 10**5, 10**6]
        self._limit: list[str] = []
        for limit in limits:
            if self._run(file, [*flags, f"--max-steps={limit}"]).status == "different":
                self._limit = [f"--max-steps={limit}"]
                break

    def _run(self, file: Path, flags: Sequence[str]) -> tools.Verdict:
        return self._runner.run(str(file), "--check", *flags)

    def _fails(self, file: Path, flags: Sequence[str]) -> bool:
        return self._run(file, [*flags, *self._limit]).status == "different" and (
            not self._is_experiment
            or self._run(file, sorting.without_experiments(flags)).status == "equal"
        )

    def occurs(self, file: Path) -> bool:
        return self._fails(file, self._flags)

    def _smaller_dispatches(self, index: int) -> Iterator[list[str]]:
        before, flag, after = self._flags[:index], self._flags[index], self._flags[index + 1 :]
        if sorting.name(flag) in ("buffer", "texture", "sampler", "threadgroup-memory"):
            yield [*before, *after]
        if size := _SIZE.search(flag):
            for number in re.compile(r"\b\d+\b").finditer(flag, *size.span()):
                for smaller in sorted({1, int(number[0]) // 16, int(number[0]) // 2}):
                    if 0 < smaller < int(number[0]):
                        changed = f"{flag[: number.start()]}{smaller}{flag[number.end() :]}"
                        yield [*before, changed, *after]

    def _shrink_dispatch(self, file: Path) -> None:
        # The grid goes first, since it decides how much of each buffer is needed.
        self._flags.sort(key=lambda flag: sorting.name(flag) == "buffer")
        index = 0
        while index < len(self._flags):
            smaller = self._smaller_dispatches(index)
            if found := next((flags for flags in smaller if self._fails(file, flags)), None):
                self._flags = found
            else:
                index += 1

    def lit_lines(self, file: Path, folder: Path) -> list[str]:
        """These expect the reference's values too, where they are few and exact."""
        self._shrink_dispatch(file)
        differences = self._run(file, self._flags).message
        prints, checks = [], []
        for key in dict.fromkeys(re.findall(r"buffer (\w+), byte \d+ \([iu]\d+\)", differences)):
            job = [*self._flags, "--device=cpu", f"--print={key}"]
            _, *values = self._runner.run(str(file), *job).printed.split()
            if len(values) <= _MOST_CHECKED_VALUES and all(v.lstrip("-").isdigit() for v in values):
                prints.append(f"--print={key}")
                checks.append(f"CHECK: {{{{^}}}}{key}: {' '.join(values)}{{{{$}}}}")
        run = lit.command("air-run", ["--check", *self._flags, *prints], folder)
        return [f"RUN: {run} | FileCheck %s", *checks, "CHECK: equal: {{.*}} the reference{{$}}"]


class FailingCommand:
    """A shell command, in which %s is the input, fails as it did at first.

    That is with the same exit status, and with `match` in its output, or else the same first error.
    """

    def __init__(self, file: Path, test: str, match: str | None, timeout: int) -> None:
        self._test, self._match, self._timeout = test, match, timeout
        self._status, output = self._run(file)
        self._error = tools.first_error(output)
        if self._status == 0:
            raise Error(f"nothing fails: the test passes: {test}")
        if self._status in (126, 127):
            raise Error(f"the test cannot be run: {output.strip()}")
        if match and match not in output:
            raise Error(f"the test fails, but does not print '{match}': {output.strip()}")

    def __str__(self) -> str:
        ending = "a timeout" if self._status is None else f"exit status {self._status}"
        return f"{ending}: {text}" if (text := self._match or self._error) else ending

    def _run(self, file: Path) -> tuple[int | None, str]:
        """The status is None after a timeout."""
        meanings = {"%%": "%", "%s": shlex.quote(str(file)), "%t": shlex.quote(f"{file}.tmp")}
        line = re.sub("%[%st]", lambda found: meanings[found[0]], self._test)
        with subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", line],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=0,
        ) as process:
            try:
                output, _ = process.communicate(timeout=self._timeout)
                return process.returncode, output.decode(errors="replace").replace(str(file), "%s")
            except subprocess.TimeoutExpired:
                return None, ""
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
                for scratch in filter(Path.is_file, file.parent.glob(f"{file.name}.tmp*")):
                    scratch.unlink()

    def occurs(self, file: Path) -> bool:
        status, output = self._run(file)
        if status != self._status:
            return False
        if self._match:
            return self._match in output
        # Ids and sizes in a message change as the input shrinks.
        return re.sub(r"\d+", "", tools.first_error(output)) == re.sub(r"\d+", "", self._error)

    def lit_lines(self, file: Path, folder: Path) -> list[str]:
        status, output = self._run(file)
        test = lit.relocate(self._test, folder)
        if status is None:
            test = f"timeout {self._timeout} bash -o pipefail -c {shlex.quote(test)}"
        if not (message := self._match or tools.first_error(output)):
            return [f"RUN: {test}"]
        test = f"({test})" if re.search("[|;&]", test) else test
        check = f"CHECK-NOT{{LITERAL}}: {message}"
        return [f"RUN: {test} 2>&1 | FileCheck %s --allow-empty", check]
