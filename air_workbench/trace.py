"""Reads the pipeline and the IR after each pass from what a tool prints about them."""

import re
from dataclasses import dataclass

#: The first pass changes nothing, and so shows what was imported. The generic form always parses.
FLAGS = (
    "--set-options",
    "--dump-pass-pipeline",
    "--mlir-print-ir-after-all",
    "--mlir-print-ir-module-scope",
    "--mlir-print-op-generic",
)

_PIPELINE = re.compile(r"^Pass Manager with \d+ passes:\nbuiltin.module\(\n(.*?)^\)$", re.M | re.S)
_DUMP = re.compile(
    r"^// -----// IR Dump After [^\n]*?( Failed)? \(([\w-]*)\) \('[^\n]*\n(.*?^\}\)[^\n]*\n)",
    re.M | re.S,
)


@dataclass
class Step:
    #: The pass's flag, without dashes.
    name: str
    ir: str
    has_failed: bool


def read_passes(log: str) -> list[str]:
    """Those on the whole module, as --pass-pipeline takes them."""
    pipelines = "".join(_PIPELINE.findall(log))
    return re.findall(r"^  ([\w-]+(?:\{.*\})?),?$", pipelines, re.M)


def pass_name(text: str) -> str:
    return text.partition("{")[0]


def read_steps(log: str) -> list[Step]:
    return [Step(name, ir, bool(failed)) for failed, name, ir in _DUMP.findall(log)]


def of_last_compilation(log: str) -> str:
    """A draw compiles its vertex function first. Each compilation starts with `FLAGS`' pass."""
    starts = [
        pipeline.start()
        for pipeline in _PIPELINE.finditer(log)
        if pipeline[1].startswith("  set-options")
    ]
    return log[starts[-1] :] if starts else ""
