"""Runs air-opt under caps on memory and time."""

import subprocess

from harness import tools

ADDRESS_SPACE = 4 << 30


def run(
    *arguments: object, seconds: int = 20, limits: tuple[str, ...] = ()
) -> subprocess.CompletedProcess[str]:
    """The cap is on processor time, which a busy machine does not use up."""
    caps = f"--as={ADDRESS_SPACE}", f"--cpu={seconds}", "--core=0", *limits
    return tools.run("prlimit", *caps, tools.AIR_OPT, *arguments, status=None)


def refusal(*arguments: object, limits: tuple[str, ...] = ()) -> str:
    """The diagnostics of an ordinary error."""
    done = run(*arguments, limits=limits)
    assert done.returncode == 1, (done.returncode, done.stderr[-1000:])
    assert "internal error" not in done.stderr and "Stack dump" not in done.stderr, done.stderr
    return done.stderr
