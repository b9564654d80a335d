"""Plants mistakes in the SPIR-V of corpus kernels, and counts those that air-run --check finds.

A mutant counts if its saved outputs differ from the right module's: an integer at all, a float by
more than a share of its buffer's largest value. The exit status is 1 if fewer than 98% of those
are "different".
"""

import argparse
import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from air_workbench import inputs
from harness import census, checking, corpus, sweep, tools
from harness.arrays import exact
from harness.dispatches import TYPES
from harness.runner import Array, Result, Runner

TARGET = 0.98
VISIBLE_SHARE = {"float32": 0.001, "float16": 0.02, "bfloat16": 0.1}
#: Lavapipe takes seconds to build a larger module.
MAX_MODULE_BYTES = 24_000

#: Operations whose last two operands have one type, and do not commute.
ORDERED = re.compile(r"Op([IF]Sub|[USF](Div|Mod|Rem)|Select|\w+(Less|Greater)Than\w*)")
ARITHMETIC = re.compile(r"Op([IF](Add|Sub|Mul)|[USF]Div|Shift\w+|Bitwise\w+|Select|ExtInst)")


class Module:
    """Disassembled SPIR-V, as the words of each line."""

    def __init__(self, text: str) -> None:
        self.lines = [line.split() for line in text.splitlines()]
        self.definitions = {line[0]: line[2:] for line in self.lines if line[0][0] == "%"}
        self.first_function = next(n for n, line in enumerate(self.lines) if "OpFunction" in line)

    def find(self, opcodes: re.Pattern[str] | str) -> list[int]:
        return [
            number
            for number, line in enumerate(self.lines)
            if re.fullmatch(opcodes, line[2] if line[0][0] == "%" else line[0])
            and number > self.first_function
        ]

    def edited(self, number: int, *lines: Sequence[str], constant: str = "") -> str:
        """The text with a line replaced. `constant` is the type and value of `%new`."""
        result = [*self.lines[:number], *lines, *self.lines[number + 1 :]]
        if constant:
            result.insert(self.first_function, [f"%new = OpConstant {constant}"])
        return "\n".join(map(" ".join, result))


def swap_operands(module: Module, rng: random.Random) -> str | None:
    if not (numbers := module.find(ORDERED)):
        return None
    *start, first, second = module.lines[number := rng.choice(numbers)]
    return module.edited(number, [*start, second, first])


def drop_store(module: Module, rng: random.Random) -> str | None:
    numbers = module.find("OpStore")
    return module.edited(rng.choice(numbers)) if numbers else None


def shift_offset(module: Module, rng: random.Random) -> str | None:
    chains = module.find("OpAccessChain")
    numbers = [n for n in chains if module.definitions[module.lines[n][-1]][0] != "OpConstant"]
    if not numbers:
        return None
    *start, index = module.lines[number := rng.choice(numbers)]
    type = module.definitions[index][1]
    shift = ["%shifted = OpIAdd", type, index, "%new"]
    return module.edited(number, shift, [*start, "%shifted"], constant=f"{type} 1")


def change_constant(module: Module, rng: random.Random) -> str | None:
    places = [
        (number, position)
        for number in module.find(ARITHMETIC)
        for position, word in enumerate(module.lines[number])
        if module.definitions.get(word, [""])[0] == "OpConstant"
    ]
    if not places:
        return None
    number, position = rng.choice(places)
    line = list(module.lines[number])
    _, type, value = module.definitions[line[position]]
    line[position] = "%new"
    if module.definitions[type][0] == "OpTypeInt":
        return module.edited(number, line, constant=f"{type} {int(value) ^ 1}")
    real = float.fromhex(value) if "x" in value else float(value)
    changed = real * 0.75 if 0 < abs(real) < 2.0**127 else 0.25
    return module.edited(number, line, constant=f"{type} {changed}")


MUTATIONS: list[Callable[[Module, random.Random], str | None]] = [
    swap_operands,
    drop_store,
    shift_offset,
    change_constant,
]


def is_visibly_changed(right: Array, wrong: Array) -> bool:
    if right.dtype.name not in VISIBLE_SHARE:
        return bool(np.any(right != wrong))
    with np.errstate(invalid="ignore"):
        x, y = exact(right), exact(wrong)
        allowed = VISIBLE_SHARE[right.dtype.name] * np.abs(x[np.isfinite(x)]).max(initial=0)
        return bool(np.any(np.isnan(x) != np.isnan(y)) or np.any(np.abs(x - y) > allowed))


@dataclass
class Trial:
    """A kernel with inputs on which its module agrees with the reference."""

    runner: Runner
    job: list[object]
    #: The type of each buffer that is saved, by its file.
    saved: dict[Path, str]

    def run(self, module: Path) -> tuple[Result, list[Array]]:
        result = self.runner.submit([*self.job, f"--compiled={module}"])
        has_run = result.status in ("equal", "different", "undetermined")
        return result, [np.fromfile(*each) for each in self.saved.items() if has_run]


def _prepare(
    runner: Runner, kernel: census.Outcome, words: list[str], options: Sequence[str]
) -> tuple[Trial, Path]:
    words = [word.replace("--specialize=", "--constant=") for word in words]
    words += [f"--constant={name}={inputs.CONSTANTS.get(name, 0)}" for name in kernel.constants]
    source = [kernel.library, f"--entry={kernel.name}"]
    module, reflection = runner.folder / "right.spv", runner.folder / "right.json"
    constants = [word for word in words if word.startswith("--constant=")]
    tools.air_opt(*source, *constants, *options, "-o", module, f"--reflect={reflection}")
    saved = {}
    for slot, data in re.findall(r"--buffer=(\d+)=(\S+)", " ".join(words)):
        types = set(re.findall(r"\b(b?[iuf]\d+):", data))
        saved[path := runner.folder / f"{slot}.out"] = (
            TYPES[types.pop()] if len(types) == 1 else "u1"
        )
        words.append(f"--save={slot}={path}")
    job = [*source, "--check", "--timeout=10", f"--reflection={reflection}", *words]
    return Trial(runner, job, saved), module


def try_mutants(
    runner: Runner, kernel: census.Outcome, seed: int, options: Sequence[str]
) -> list[tuple[str, Result]] | None:
    """One mutant of each kind, if it counts. None if no inputs make the kernel "equal"."""
    rng = random.Random(f"{seed} {kernel.name}")
    for guess in inputs.GUESSES[:4]:
        # With guessed strides, several groups often race, and then no result is wrong.
        words = inputs.arguments(kernel.reflection(), replace(guess, groups="1"), rng)
        trial, module = _prepare(runner, kernel, words, options)
        result, right = trial.run(module)
        if result.status == "equal":
            break
        if result.status not in sweep.SKIPPED:
            raise AssertionError(f"{kernel.name} fails without a mutation: {result}")
    else:
        return None
    parsed = Module(tools.run("spirv-dis", "--raw-id", "--no-header", module).stdout)
    counted = []
    for mutate in MUTATIONS:
        if not (text := mutate(parsed, rng)):
            continue
        mutant = runner.folder / "mutant.spv"
        tools.run("spirv-as", "--target-env", "vulkan1.2", "-o", mutant, "-", stdin=text)
        result, wrong = trial.run(mutant)
        if any(map(is_visibly_changed, right, wrong)):
            counted.append((mutate.__name__, result))
    return counted


def _candidates(seed: int, to: Path, options: Sequence[str]) -> Iterator[census.Outcome]:
    # The small kernels of MLX for macOS 26 are those of the other.
    packages = [name for name in corpus.PACKAGES if name != "mlx26"]
    kernels = sweep.choose(packages, 0.1, seed)
    random.Random(seed).shuffle(kernels)
    for library, name in kernels:
        (kernel,) = census.compile_entries(library, [name], to, ["--no-validate", *options])
        if kernel.file and kernel.file.stat().st_size <= MAX_MODULE_BYTES:
            yield kernel


def mutate_kernels(count: int, seed: int, subgroup_size: int) -> Iterator[tuple[str, Result]]:
    """A name and the verdict for each mutant that counts."""
    options = [f"--subgroup-size={subgroup_size}"]
    with tempfile.TemporaryDirectory() as scratch, Runner(validate=False) as runner:
        for kernel in _candidates(seed, Path(scratch), options):
            if (mutants := try_mutants(runner, kernel, seed, options)) is None:
                continue
            yield from ((f"{kernel.name}, {kind}", result) for kind, result in mutants)
            if not (count := count - 1):
                return


#: Lavapipe's, and most GPUs'.
DEFAULT_SUBGROUP_SIZE = 32 if tools.NATIVE else 8


def main() -> int:
    parser = argparse.ArgumentParser("scripts/mutate-spirv", description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="how many kernels")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--subgroup-size", type=int, default=DEFAULT_SUBGROUP_SIZE)
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("--count must be positive")

    statuses: Counter[str] = Counter()
    for name, result in mutate_kernels(arguments.count, arguments.seed, arguments.subgroup_size):
        statuses[result.status] += 1
        if result.status != "different":
            print(f"{name}: {result.status} {result.message[:300]!r}", flush=True)
    share = statuses["different"] / (statuses.total() or 1)
    print(f"{statuses.total()} mutants count: {checking.tally(statuses)}; {share:.1%} found")
    return share < TARGET


if __name__ == "__main__":
    sys.exit(main())
