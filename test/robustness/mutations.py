"""Feeds air-opt damaged copies of real libraries. None may end in a signal or a hang."""

import argparse
import functools
import hashlib
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import corpus
from robustness import caps, containers

PACKAGES = ("metal", "gfx", "sdl", "ministark")
#: Outcomes that fail the check. An internal error is contained, but is still our own fault.
BAD = ("signal or hang", "stack dump", "internal error", "output left behind")


@functools.cache
def _originals() -> list[list[bytes]]:
    originals = [[path.read_bytes() for path in corpus.libraries(name)] for name in PACKAGES]
    mlx = corpus.library("mlx").read_bytes()
    kernels = list(containers.find_modules(mlx))[::100]
    return [*originals, [containers.metallib({name: mlx[module]}) for name, module, _ in kernels]]


def mutate(seed: int) -> tuple[bytes, str]:
    """A library, and an entry to ask for. Odd seeds damage its module and repair the hash."""
    rng = random.Random(seed)
    library = bytearray(rng.choice(rng.choice(_originals())))
    name, module, digest = rng.choice(list(containers.find_modules(bytes(library))))
    region = (
        module
        if seed % 2
        else rng.choice([slice(0, containers.HEADER_SIZE), slice(0, digest.stop + 64), module])
    )
    for _ in range(rng.choice([1, 1, 1, 2, 8])):
        at, size = rng.randrange(region.start, region.stop - 8), rng.choice([1, 4, 8])
        flipped = bytes([library[at] ^ 1 << rng.randrange(8)])
        damage = rng.choice(
            [flipped, flipped, flipped, rng.randbytes(size), bytes(size), b"\xff" * size]
        )
        library[at : at + len(damage)] = damage
    if seed % 2:
        library[digest] = hashlib.sha256(library[module]).digest()
    elif rng.random() < 0.1:
        del library[rng.randrange(len(library)) :]
    return bytes(library), name


def try_mutation(seed: int, folder: Path) -> tuple[str, str]:
    """The outcome, and the command with its last words. The input is kept if the outcome is bad."""
    library, name = mutate(seed)
    path, output = (
        folder / f"{seed}.metallib",
        folder / ("out.spv" if seed % 8 != 7 else "out.metal"),
    )
    path.write_bytes(library)
    output.unlink(missing_ok=True)
    done = caps.run(path, f"--entry={name}", "-o", output)
    outcomes = {
        "signal or hang": done.returncode not in (0, 1),
        "stack dump": "Stack dump" in done.stderr,
        "internal error": "internal error" in done.stderr,
        "output left behind": done.returncode == 1 and output.exists(),
        "contained in LLVM's reader": "LLVM's reader" in done.stderr,
        "refused": done.returncode == 1,
        "compiled": True,
    }
    outcome = next(outcome for outcome, applies in outcomes.items() if applies)
    if outcome not in BAD:
        path.unlink()
    return outcome, f"air-opt {path} --entry={name} -o {output}\n  {done.stderr[-300:].strip()}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/mutate", description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    folder, outcomes = Path(tempfile.mkdtemp(prefix="air-mutations-")), Counter[str]()
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
        outcome, command = try_mutation(seed, folder)
        outcomes[outcome] += 1
        if outcome in BAD:
            print(f"{outcome}: {command}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    sys.exit(any(outcomes[outcome] for outcome in BAD))


if __name__ == "__main__":
    main()
