"""Cuts an entry down while a test still fails, and writes it as a lit file.

    air-reduce lib.metallib --entry=sum -o sum.ll --load-pass-plugin=libMine.so --mine
    air-reduce lib.metallib --entry=sum -o sum.ll --test='air-opt %s --emit=msl | grep -q simd_sum'

Without --test, the other flags are air-run's, and the test is that they compile and that the result
is the reference's. A kernel's dispatch is guessed, unless they give --threads or --groups.
The lit file fails until the fault is fixed.
"""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from air_workbench import command, dispatch, lit, tools
from air_workbench import flags as sorting
from air_workbench.command import Error
from air_workbench.failures import FailingCommand, WrongResult

#: These change an entry's type, which its metadata describes, or make its result undefined.
_SKIPPED_CUTS = (
    "arguments,operands-to-args,arguments-to-return,instructions-to-return,operands-poison"
)
_KEPT_METADATA = "air.version", "air.language_version"


def _make_parser() -> argparse.ArgumentParser:
    parser = command.make_parser("air-reduce", __doc__)
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT")
    add("--entry", metavar="NAME")
    add("-o", dest="output", type=Path, required=True, metavar="FILE.ll", help="the lit file")
    add("--test", metavar="COMMAND", help="a shell command that fails; %%s is the input")
    add("--match", metavar="TEXT", help="what it must go on printing (default: its first error)")
    add("--test-timeout", type=command.positive, default=60, metavar="SECONDS", help="for it (60)")
    add("--check-ir", metavar="FLAGS", help="also check the IR that air-opt FLAGS prints now")
    return parser


def _extract(entries: Sequence[tools.Entry], scratch: Path) -> Path:
    """One module of LLVM text with these entries, and no others."""
    parts = [scratch / f"part-{index}.air" for index in range(len(entries))]
    for entry, part in zip(entries, parts, strict=True):
        tools.output_of("air-opt", *entry.words, "-o", part)
    # A module of many entries comes out whole for each of them.
    distinct = {part.read_bytes(): part for part in parts}.values()
    text = scratch / "input.ll"
    tool = ["llvm-link", "-S"] if len(distinct) > 1 else ["llvm-dis"]
    tools.output_of(*tool, *distinct, "-o", text)
    return text


def _reduce(file: Path, still_fails: Callable[[Path], bool]) -> Path:
    """llvm-reduce's test asks this process, which has the device open and remembers its answers."""
    reduced, log = file.with_name("reduced.ll"), file.with_name("llvm-reduce.log")
    questions, ask = os.pipe()
    listen, answers = os.pipe()
    test = f'echo "$0" >&{ask} && read -r status <&{listen} && exit "$status"'
    words = ["llvm-reduce", str(file), f"-o={reduced}", f"--skip-delta-passes={_SKIPPED_CUTS}"]
    words += ["--test=/bin/bash", "--test-arg=-c", f"--test-arg={test}"]
    known: dict[int, bool] = {}
    with log.open("wb") as errors, open(questions) as asked, open(answers, "wb", 0) as answer:
        try:
            process = subprocess.Popen(
                words,
                stdout=errors,
                stderr=errors,
                pass_fds=(ask, listen),
                env={**os.environ, "TMPDIR": str(file.parent)},
            )
        finally:
            os.close(ask)
            os.close(listen)
        try:
            for line in asked:
                candidate = Path(line.removesuffix("\n"))
                text = _without_origin(candidate)
                if hash(text) not in known:
                    known[hash(text)] = still_fails(candidate)
                    if known[hash(text)] and sys.stderr.isatty():
                        print(f"\033[K{_size(text)} lines", end="\r", file=sys.stderr)
                answer.write(b"0\n" if known[hash(text)] else b"1\n")
        except BaseException:
            process.kill()
            raise
        finally:
            process.wait()
    if process.returncode:
        raise Error(f"llvm-reduce has failed: {log.read_text(errors='replace')[-500:].strip()}")
    return reduced if reduced.exists() else file


def _without_origin(file: Path) -> str:
    return re.sub(r"\A; ModuleID = .*\n+", "", file.read_text(errors="replace"))


def _size(text: str) -> int:
    """The lines inside functions."""
    return len(re.findall(r"^  \S", text, re.M))


def _list_flaws(file: Path, importing: Sequence[str]) -> set[str]:
    """Where the module is not as Apple's compiler would write it. No cut may add to these."""
    text = _without_origin(file)
    flaws = {f"lacks {name}" for name in _KEPT_METADATA if f"\n!{name} = " not in text}
    compiled = tools.compile_to(file.with_name("valid.spv"), [str(file), *importing])
    if compiled.reason:
        imports = tools.call("air-opt", file, *importing).returncode == 0
        return flaws | {"is refused", *([] if imports else ["does not import"])}
    return flaws | {
        f"writes {resource.get('name')}, which is declared read-only"
        for resource in compiled.reflection["resources"]
        if resource.get("written") and resource.get("access") == "read"
    }


def _find_failure(
    arguments: argparse.Namespace, entry: tools.Entry, flags: list[str], runner: tools.Runner
) -> WrongResult | FailingCommand:
    """`entry` is the extracted one."""

    def failing(test: str) -> FailingCommand:
        failure = FailingCommand(entry.file, test, arguments.match, arguments.test_timeout)
        print(f"Keeping {failure}", flush=True)
        return failure

    if arguments.test:
        return failing(arguments.test)
    compiling = [*entry.selection, *sorting.for_compiler(flags)]
    if tools.call(
        "air-opt", entry.file, *compiling, "-o", entry.file.with_suffix(".spv")
    ).returncode:
        return failing(lit.command("air-opt", compiling) + " -o %t.spv")
    job, verdict = dispatch.find_failure(entry, flags, runner, entry.file.parent)
    if verdict.status == "refused":
        return failing(lit.command("air-run", [*entry.selection, "--check", *job]))
    print(f"Keeping a result that is {verdict}", flush=True)
    return WrongResult(entry.file, [*entry.selection, *job], runner)


def _check_arguments(arguments: argparse.Namespace, flags: Sequence[str]) -> None:
    if arguments.output.suffix != ".ll":
        raise Error("the lit file is LLVM text, so its name must end in .ll")
    if arguments.test is None:
        tools.output_of("air-opt", *sorting.for_compiler(flags), "--version")
        if arguments.match:
            raise Error("--match describes the output of --test")
    elif flags:
        raise Error(f"with --test, {flags[0]} belongs in its command")
    elif "%s" not in arguments.test:
        raise Error("--test must name its input as %s")
    if any(re.search("[\r\n]", word or "") for word in [arguments.test, arguments.match, *flags]):
        raise Error("a line of a lit file cannot hold a line break")


def _write_test(words: Sequence[str], scratch: Path) -> int:
    arguments, flags = sorting.parse_command_line(_make_parser(), words)
    _check_arguments(arguments, flags)
    checked = sorting.parse(arguments.check_ir or "")
    tools.output_of("air-opt", *checked, "--version")
    read = [arguments.input, *sorting.files_read([*words, *flags, *checked])]
    command.check_outputs([arguments.output], read)
    why = "llvm-reduce reads only that"
    entries = [tools.select_air(arguments.input, arguments.entry, why)]
    if not entries[0].name.isprintable():
        raise Error("a lit file cannot name this entry")
    library = Path([arguments.input, *sorting.values(flags, "vertex-library")][-1])
    entries += [tools.select_air(library, name, why) for name in sorting.values(flags, "vertex")]
    flags = [flag for flag in flags if sorting.name(flag) != "vertex-library"]
    entry = tools.Entry(_extract(entries, scratch), entries[0].name, entries[0].stage)

    folder = arguments.output.parent
    with tools.Runner(scratch) as runner:
        failure = _find_failure(arguments, entry, flags, runner)
        given = [*flags, *re.findall(r"--constant=[^\s'\"]+", arguments.test or "")]
        importing = [*entry.selection, *sorting.for_import(given)]
        flaws = _list_flaws(entry.file, importing)
        reduced = _reduce(
            entry.file, lambda file: failure.occurs(file) and _list_flaws(file, importing) <= flaws
        )
        lines = failure.lit_lines(reduced, folder)
    if arguments.check_ir is not None or len(lines) == 1:
        printing = [*entry.selection, *checked]
        if (printed := tools.call("air-opt", reduced, *printing)).returncode:
            # The reduction is worth keeping all the same.
            print(f"air-reduce: warning: no IR to check: {printed.stderr.strip()}", file=sys.stderr)
        else:
            run = lit.command("air-opt", printing, folder)
            lines += ["", f"RUN: {run} | FileCheck %s --check-prefix=IR"]
            lines += lit.check_lines(printed.stdout, "IR")

    text = _without_origin(reduced)
    # After END, lit takes no string of the module for a command.
    header = "".join(f"; {line}\n" if line else "\n" for line in [*lines, "END.", ""])
    outputs = {arguments.output: (header + text).encode(errors="surrogateescape")}
    if not lit.has_configuration(folder):
        outputs[folder / "lit.cfg.py"] = lit.configuration().encode()
    command.write_outputs(outputs)
    before = _size(_without_origin(entry.file))
    print(f"From {before} instructions to {_size(text)}; wrote {' and '.join(map(str, outputs))}")
    return 0


def main() -> int:
    return command.run("air-reduce", lambda scratch: _write_test(sys.argv[1:], scratch))
