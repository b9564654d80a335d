"""Finds the first pass after which a shader's result differs from the reference's.

    air-bisect lib.metallib --entry=sum --load-pass-plugin=libMine.so --mine

Other flags are air-run's. A kernel's dispatch is guessed, unless they give --threads or --groups.
The IR after each pass is finished by a compiler that is taken to be right, and run. That is air-opt
with only the passes that lowering needs, and with no plugin, --disable-pattern or --skip-pass.
The exit status is 0 if a pass is found.
"""

import argparse
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from air_workbench import command, dispatch, tools, trace
from air_workbench import flags as sorting
from air_workbench.command import Error
from air_workbench.tools import Verdict

#: The passes without which a result may be wrong, as opposed to slow.
_LOWERING = "--lower-air=guard-bounds=true fuse-wide-stores=false"
#: Options stay in the IR.
_DISABLING = re.compile(r'"disable-pattern=[^"]*"(, )?|, "disable-pattern=[^"]*"(?=\])')


def _make_parser() -> argparse.ArgumentParser:
    parser = command.make_parser("air-bisect", __doc__)
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT")
    add("--entry", metavar="NAME", help="the kernel or fragment function")
    add("--good", metavar="AIR_OPT", help="another build's air-opt, to finish the IR with")
    add("-o", dest="output", type=Path, metavar="FILE", help="write the IR that the pass is given")
    return parser


@dataclass
class Judge:
    """Compiles IR, and runs it in place of the entry."""

    job: list[str]
    runner: tools.Runner
    scratch: Path
    #: Most passes change nothing in the finished module.
    _verdicts: dict[tuple[bytes, str], Verdict] = field(default_factory=dict)

    def save(self, ir: str) -> str:
        file = self.scratch / "step.mlir"
        file.write_text(ir)
        return str(file)

    def compile(self, ir: str, flags: Sequence[str], program: str) -> tools.Compilation:
        return tools.compile_to(self.scratch / "step.spv", [self.save(ir), *flags], program)

    def check(self, ir: str, flags: Sequence[str], program: str = "air-opt") -> Verdict:
        compiled = self.compile(ir, flags, program)
        if compiled.reason:
            return Verdict("refused", compiled.reason)
        key = compiled.code, str(compiled.reflection)
        if key not in self._verdicts:
            step = self.scratch / "step"
            module = f"--compiled={step}.spv", f"--reflection={step}.json"
            self._verdicts[key] = self.runner.run(*self.job, "--check", *module)
        return self._verdicts[key]


def _trace(entry: tools.Entry, flags: Sequence[str], runner: tools.Runner, scratch: Path) -> str:
    """air-run's own compilation, which knows the device and the job."""
    separate = []
    if sorting.values(flags, "vertex"):
        # Varyings must be numbered as for a compiled fragment function, not for the pair alone.
        tools.output_of("air-opt", *entry.words, "-o", scratch / "fragment.air")
        separate = [f"--compiled={scratch}/fragment.air"]
    verdict = runner.run(*entry.words, "--check", *trace.FLAGS, *flags, *separate)
    return trace.of_last_compilation(verdict.log)


def _finish_each(
    log: str, steps: Sequence[trace.Step], judge: Judge, good: str
) -> Iterator[Verdict]:
    lowering = tools.call(good, judge.save(steps[0].ir), _LOWERING, "--dump-pass-pipeline").stderr
    needed = {"set-options", *map(trace.pass_name, trace.read_passes(lowering))}
    if len(needed) == 1:
        raise Error(f"{good} cannot lower this IR: {tools.first_error(lowering)}")
    left = [each for each in trace.read_passes(log) if trace.pass_name(each) in needed]
    for step in steps:
        if step.has_failed:
            yield Verdict("refused")
            return
        left = left[1:] if step.name in needed else left
        pipeline = f"--pass-pipeline=builtin.module({','.join(left)})"
        yield judge.check(_DISABLING.sub("", step.ir), [pipeline], good)


def _print_cures(
    steps: Sequence[trace.Step], flags: Sequence[str], judge: Judge, only: str
) -> None:
    """Switches off each pattern that fired in the pass `only`; without one, each pass too."""
    imported = steps[0].ir
    # The options are in the IR.
    own = [
        f
        for f in flags
        if sorting.is_pass(f) or sorting.name(f) in ("load-pass-plugin", "skip-pass")
    ]
    fired = judge.compile(imported, [*own, "--no-validate"], "air-opt").statistics
    cures = [f"--disable-pattern={label}" for name, label in fired if only in ("", name)]
    if not only and not sorting.values(flags, "skip-pass"):
        cures += [f"--skip-pass={step.name}" for step in steps[1:]]
    for cure in dict.fromkeys(cures):
        if judge.check(imported, [*own, cure]).status == "equal":
            print(f"The result is right with {cure}")


def _bisect(words: Sequence[str], scratch: Path) -> int:
    arguments, given = sorting.parse_command_line(_make_parser(), words)
    good = arguments.good or "air-opt"
    read = [arguments.input, Path(good), *sorting.files_read([*words, *given])]
    command.check_outputs([arguments.output] if arguments.output else [], read)
    tools.output_of(good, "--version")
    entry = tools.select_air(arguments.input, arguments.entry, "the reference runs only that")
    tools.output_of("air-opt", *sorting.for_compiler(given), "--version")

    with tools.Runner(scratch) as runner:
        flags, failure = dispatch.find_failure(entry, given, runner, scratch)
        log = _trace(entry, flags, runner, scratch)
        steps = trace.read_steps(log)
        if not steps:
            raise Error(f"no pass has run: {failure.message}")
        print(f"air-run {shlex.join([*entry.words, '--check', *flags])}\n{failure}\n", flush=True)

        job = [flag for flag in sorting.without_experiments(flags) if not sorting.is_pass(flag)]
        # The reference, too, must keep inside its buffers.
        job += ["--guard-bounds"] * ("guard-bounds" in trace.read_passes(log))
        judge = Judge([*entry.words, *job], runner, scratch)
        index = 0
        for index, verdict in enumerate(_finish_each(log, steps, judge, good)):
            if verdict.status == failure.status:
                break
            if verdict.status != "equal":
                print(f"The IR after --{steps[index].name} cannot be judged: {verdict}")
        else:
            raise Error(
                "it is right after every pass, once that IR is finished; the fault is in a vertex "
                "function or a pass for WebGPU, or it comes and goes"
            )
        if not index:
            _print_cures(steps, flags, judge, only="")
            raise Error(
                "it fails with only the passes that lowering needs; the fault is in one of them, "
                "the import or the device. Give a build that is right as --good"
            )
        culprit = steps[index].name
        what = (
            "The result first differs" if failure.status == "different" else "It is first refused"
        )
        print(f"{what} after --{culprit}, pass {index} of {len(steps) - 1}")
        _print_cures(steps, flags, judge, only=culprit)
        if arguments.output:
            before = tools.output_of("air-opt", judge.save(steps[index - 1].ir))
            command.write_outputs({arguments.output: before.encode()})
    return 0


def main() -> int:
    return command.run("air-bisect", lambda scratch: _bisect(sys.argv[1:], scratch))
