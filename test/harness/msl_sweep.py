"""Writes the corpus sample as MSL, has clang compile it, and runs it against the reference.

The exit status is 1 if clang rejects an entry, or a result differs.
"""

import argparse
import multiprocessing
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from air_workbench import inputs
from harness import census, corpus, dispatches, metal, shading
from harness.runner import Array, Runner

#: Entries in one run of clang.
BATCH = 40


def _batches(outcomes: Sequence[census.Outcome]) -> list[Sequence[census.Outcome]]:
    return [outcomes[first : first + BATCH] for first in range(0, len(outcomes), BATCH)]


def _source(outcome: census.Outcome) -> str:
    assert outcome.file
    return outcome.file.read_text()


def rejected(outcomes: Sequence[census.Outcome], folder: Path) -> list[str]:
    """clang's first complaints."""
    complaints = []
    for batch in _batches(outcomes):
        try:
            metal.check_syntax([each.file for each in batch if each.file], folder)
        except AssertionError as failure:
            complaints += re.findall(r".*error:.*\n.*", str(failure))[:3] or [str(failure)]
    return complaints


def _apart(work: Callable[[], dict[int, Array]]) -> dict[int, Array] | None:
    """In a process of its own, since a kernel that leaves its memory ends it."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    context.Process(target=lambda: sender.send(work())).start()
    sender.close()
    try:
        return dict(receiver.recv())
    except EOFError:
        return None


def compare_kernels(
    outcomes: Sequence[census.Outcome], cpu: Runner, vulkan: Runner, folder: Path
) -> dict[str, str]:
    """The verdict on each kernel that could run. One with a race is tried on other inputs."""
    rng = np.random.default_rng(0)
    verdicts = {}
    # `dispatches` binds only buffers.
    pending = [
        each for each in outcomes if each.stage == "kernel" and "[texture(" not in _source(each)
    ]
    for first in range(4):
        again = []
        for batch in _batches(pending):
            guesses = inputs.GUESSES[first:]
            jobs = [job for each in batch if (job := dispatches.find(each, cpu, rng, guesses))]
            built = metal.Kernels([(_source(job.kernel), job.constants) for job in jobs], folder)
            for number, job in enumerate(jobs):
                results = _apart(partial(built.run, number, job.buffers, job.groups, job.size))
                verdict = "equal"
                if results is None:
                    verdict = f"crashed: {' '.join(job.flags)}"
                elif any(
                    results[slot].tobytes() != job.expected[slot].tobytes() for slot in results
                ):
                    judged = job.judge(results, vulkan)
                    is_known = judged.status in ("equal", "undetermined")
                    verdict = judged.status if is_known else f"{judged.status}: {judged.message}"
                verdicts[f"{job.kernel.library}:{job.kernel.name}"] = verdict
                again += [job.kernel] * (verdict == "undetermined")
        pending = again
    return verdicts


def compare_fragments(
    outcomes: Sequence[census.Outcome], cpu: Runner, folder: Path
) -> dict[str, str]:
    """The verdict on each fragment function that could run."""
    rng = np.random.default_rng(0)
    verdicts = {}
    for batch in _batches([each for each in outcomes if each.stage in ("fragment", "ci")]):
        draws = [draw for each in batch if (draw := shading.find(each, cpu, rng))]
        built = metal.Fragments(
            [(_source(draw.function), draw.constants) for draw in draws], folder
        )
        for number, draw in enumerate(draws):
            key = f"{draw.function.library}:{draw.function.name}"
            try:
                draw.check(built.shade(number, draw.varyings, draw.buffers, draw.textures))
                verdicts[key] = "equal"
            except AssertionError as failure:
                verdicts[key] = "different: " + " ".join(str(failure).split())
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser("scripts/msl-sweep", description=__doc__)
    parser.add_argument("--package", action="append", choices=corpus.PACKAGES, help="only this one")
    parser.add_argument("--every", type=int, default=40, help="of MLX and PyTorch, one kernel in N")
    parser.add_argument("--no-run", action="store_true", help="only compile")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the output here")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch, Runner("cpu") as cpu, Runner() as vulkan:
        to = arguments.keep or Path(scratch)
        to.mkdir(parents=True, exist_ok=True)
        packages = arguments.package or corpus.PACKAGES
        outcomes = census.take(packages, to, ["--emit=msl", *options], arguments.every, False)
        print(census.report(outcomes), flush=True)
        written = [each for each in outcomes if each.file]
        faults = rejected(written, to)
        if not faults and not arguments.no_run:
            for stage, verdicts in {
                "Kernels": compare_kernels(written, cpu, vulkan, to),
                "Fragment functions": compare_fragments(written, cpu, to),
            }.items():
                counts = Counter(verdict.split(":")[0] for verdict in verdicts.values())
                print(f"{stage}:", ", ".join(f"{count} {kind}" for kind, count in counts.items()))
                faults += [f"{key}: {text[:400]}" for key, text in verdicts.items() if ":" in text]
        print(*faults, sep="\n")
    return bool(faults) or any(each.broken for each in outcomes)


if __name__ == "__main__":
    sys.exit(main())
