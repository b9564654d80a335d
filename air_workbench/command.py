"""What the commands share: their start, their errors and their output files."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

LLVM_TOOLS = os.environ.get("AIR_LLVM_TOOLS", "/usr/lib/llvm-22/bin")


class Error(Exception):
    """Ends a command with one message."""


def make_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    formatter = argparse.RawDescriptionHelpFormatter
    return argparse.ArgumentParser(
        name, description=description, formatter_class=formatter, allow_abbrev=False
    )


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def tool_folders() -> list[str]:
    """The tools that belong with this command are beside it."""
    return [str(Path(sys.argv[0]).resolve().parent), LLVM_TOOLS]


def run(name: str, body: Callable[[Path], int]) -> int:
    """The exit status of `body`, which is given a folder for scratch files."""
    os.environ["PATH"] = os.pathsep.join([*tool_folders(), *os.get_exec_path()])
    try:
        with tempfile.TemporaryDirectory(prefix=f"{name}-") as scratch:
            return body(Path(scratch))
    except (Error, OSError, ImportError) as error:
        print(f"{name}: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def check_outputs(outputs: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Raises now, before the work, what would make writing them fail or do harm."""
    if len({output.resolve() for output in outputs}) < len(outputs):
        raise Error("two outputs have the same file")
    existing = [path for path in inputs if path.exists()]
    for output in outputs:
        if output.exists() and not output.is_file():
            raise Error(f"'{output}' is not a plain file")
        if not os.access(output.resolve().parent, os.W_OK):
            raise Error(f"cannot write into the folder of '{output}'")
        if output.exists() and any(map(output.samefile, existing)):
            raise Error(f"the output '{output}' is also an input")


def write_outputs(contents: Mapping[Path, bytes]) -> None:
    """Each file appears whole or not at all."""
    for output, content in contents.items():
        target = output.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            partial = Path(folder) / target.name
            partial.write_bytes(content)
            partial.replace(target)
