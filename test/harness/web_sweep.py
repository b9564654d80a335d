"""Writes the corpus sample as WGSL, has Chromium and wgpu make its pipelines, and runs it.

Devices have WebGPU's default limits and no optional feature. Results are compared with the
reference. The exit status is 1 if what was written is rejected, or a result differs.
"""

import argparse
import random
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from air_workbench import inputs
from harness import census, corpus, dispatches, programs, shading, wgsl
from harness.browser import Browser, RejectedError
from harness.runner import Runner
from harness.webgpu import Stage

OPTIONS = ["--emit=wgsl", "--threadgroup-memory=0=8192"]
VERDICTS = ("equal", "undetermined", "skipped", "refused", "slow")


def take(packages: Iterable[str], to: Path, every: int) -> list[census.Outcome]:
    """Groups have 64 threads, or 32 if the kernel allows no more."""
    outcomes = census.take(packages, to, [*OPTIONS, "--group-size=64"], every, False)
    for index, each in enumerate(outcomes):
        if "more than the kernel's limit" in each.reason:
            flags = [*OPTIONS, "--group-size=32"]
            (outcomes[index],) = census.compile_entries(each.library, [each.name], to, flags)
    return outcomes


def run(browser: Browser, vulkan: Runner, job: dispatches.Dispatch, *flags: str) -> str:
    """The verdict on one dispatch."""
    output = vulkan.folder / "kernel.wgsl"
    given = [flag for flag in job.flags if not flag.startswith("--groups=")]
    try:
        stage = wgsl.translate(
            job.kernel.library, f"--entry={job.kernel.name}", *given, *flags, to=output
        )
    except AssertionError as failure:
        return "refused" if "exited with 1" in str(failure) else f"broken: {failure}"
    work = wgsl.Job(browser, job.buffers, needs_more=any("--webgpu" in flag for flag in flags))
    try:
        work.dispatch(stage, job.groups)
    except RejectedError as error:
        return f"rejected: {error}"
    except TimeoutError:
        return "slow"
    results = {slot: work.read_buffer(slot) for slot in job.buffers}
    if all(results[slot].tobytes() == job.expected[slot].tobytes() for slot in results):
        return "equal"
    judged = job.judge(results, vulkan)
    return judged.status if judged.status in VERDICTS else f"{judged.status}: {judged.message}"


def compare_kernel(browser: Browser, cpu: Runner, vulkan: Runner, kernel: census.Outcome) -> str:
    """One with a race is tried on other inputs."""
    rng, verdict = np.random.default_rng(0), "skipped"
    if any(each["kind"] == "texture" for each in kernel.reflection()["resources"]):
        return verdict
    for guess in inputs.GUESSES[:4]:
        if job := dispatches.find(kernel, cpu, rng, [guess]):
            # Within WebGPU's limit, with room left for emulated SIMD-groups.
            job.flags = [re.sub(r"(-memory=\d+)=.*", r"\1=12288", flag) for flag in job.flags]
            if (verdict := run(browser, vulkan, job)) != "undetermined":
                break
    return verdict


def compare_fragment(browser: Browser, cpu: Runner, function: census.Outcome) -> str:
    resources = function.reflection()["resources"]
    is_exact = any(each.get("texel", "float") != "float" or each.get("depth") for each in resources)
    filter = "nearest" if is_exact else "linear"
    draw = shading.find(function, cpu, np.random.default_rng(0), filter)
    if not draw or any(each["kind"] == "color_input" for each in resources):
        return "skipped"
    constants = [f"--constant={name}={value}" for name, value in draw.constants.items()]
    fragment = wgsl.translate(
        function.library, f"--entry={function.name}", *constants, to=cpu.folder / "fragment.wgsl"
    )
    ports = [port for port in fragment[1]["inputs"] if "key" in port and "location" in port]
    flags = [f"--varying={port['key']}={port['location']}" for port in ports]
    flags += [f"--interpolation={port['location']}={port['interpolation']}" for port in ports]
    vertex = wgsl.translate(cpu.file(draw.vertex), *flags, to=cpu.folder / "vertex.wgsl")
    textures: dict[str, Any] = {}
    samplers = {}
    for resource in fragment[1]["resources"]:
        samplers[resource.get("name")] = f"filter={filter}"
        if resource["kind"] == "texture" and resource["bindings"]:
            texels = draw.textures[resource["slot"]]
            if resource.get("depth"):
                textures[resource["name"]] = ("depth", texels[0, ..., 0])
                continue
            texels = texels.astype(np.float16) if resource["texel"] == "float" else texels
            textures[resource["name"]] = (
                texels[0] if resource["bindings"][0]["shape"] == "2d" else texels
            )
    pictures = {
        location: wgsl.Job(browser, draw.buffers, textures, samplers).draw(
            vertex,
            fragment,
            np.zeros((*like.shape[:2], like.shape[2] + (like.shape[2] == 3)), like.dtype),
            3,
            location=location,
        )
        for location, like in draw.expected.items()
    }
    try:
        draw.check(pictures)
    except AssertionError as failure:
        return "different: " + " ".join(str(failure).split())
    return "equal"


def compare_program(browser: Browser, cpu: Runner, vulkan: Runner, seed: int) -> str:
    """A random kernel; every third has SIMD-groups."""
    program = programs.Program(seed, simd=seed % 3 == 2)
    # WebGPU dispatches whole groups.
    program.threads = 2 * program.group
    words, rng = program.arguments(), np.random.default_rng(seed)
    data = [word.split("=")[2] for word in words if word.startswith("--buffer=")]
    buffers = [dispatches.to_array(each, rng) for each in data[:-1]] + [np.zeros(4, np.uint32)]
    flags = ["--groups=2", *(word for word in words if re.match("--group-size|--max-call", word))]
    job = dispatches.of_source(cpu, program.text(), dict(enumerate(buffers)), flags)
    extras = random.Random(seed).choices(
        [[], ["--guard-bounds"], ["--share-binding=0,1,2,3"]], [3, 1, 1]
    )[0]
    return run(
        browser,
        vulkan,
        job,
        "--assume-no-alias",
        f"--inline={['none', 'auto', 'all'][seed // 7 % 3]}",
        *extras,
    )


def report(title: str, names: Sequence[object], judge: Callable[[int], str]) -> bool:
    """Prints each fault as it is found, and then the counts. Says whether there was one."""
    counts: Counter[str] = Counter()
    for index, name in enumerate(names):
        verdict = judge(index)
        counts[verdict.split(":")[0]] += 1
        if verdict not in ("made", *VERDICTS[:-1]):
            print(f"{name}: {verdict[:600]}", flush=True)
    print(f"{title}:", ", ".join(f"{count} {kind}" for kind, count in counts.items()), flush=True)
    return bool(counts.keys() - {"made", *VERDICTS})


def main() -> int:
    parser = argparse.ArgumentParser("scripts/web-sweep", description=__doc__)
    steps = ["chromium", "wgpu", "kernels", "fragments", "random"]
    parser.add_argument("--step", action="append", choices=steps, help="only this one")
    parser.add_argument("--package", action="append", choices=corpus.PACKAGES, help="only this one")
    parser.add_argument("--every", type=int, default=40, help="of MLX and PyTorch, one kernel in N")
    parser.add_argument("--match", default="", metavar="REGEX", help="only names that hold this")
    parser.add_argument("--count", type=int, default=1000, help="random kernels (1000)")
    parser.add_argument("--seed", type=int, default=0, help="of the first random kernel")
    # Given longer, SwiftShader may take all the machine's memory.
    parser.add_argument("--timeout", type=float, default=25, help="seconds for one pipeline (25)")
    arguments = parser.parse_args()
    steps, seeds = arguments.step or steps, range(arguments.seed, arguments.seed + arguments.count)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Runner("cpu") as cpu,
        Runner() as vulkan,
        Browser(arguments.timeout) as browser,
    ):
        outcomes = []
        if steps != ["random"]:
            outcomes = take(arguments.package or corpus.PACKAGES, Path(scratch), arguments.every)
            print(census.report(outcomes), flush=True)
        written = [each for each in outcomes if each.file and re.search(arguments.match, each.name)]
        kernels = [each for each in written if each.stage == "kernel"]
        fragments = [each for each in written if each.stage in ("fragment", "ci")]

        def stage(index: int) -> Stage:
            return written[index].file or Path(), written[index].reflection()

        work: dict[str, tuple[Sequence[object], Callable[[int], str]]] = {
            "chromium": (written, lambda i: wgsl.chromium_objection(browser, stage(i)) or "made"),
            "wgpu": (written, lambda i: wgsl.wgpu_objection(stage(i)) or "made"),
            "kernels": (kernels, lambda i: compare_kernel(browser, cpu, vulkan, kernels[i])),
            "fragments": (fragments, lambda i: compare_fragment(browser, cpu, fragments[i])),
            "random": (seeds, lambda i: compare_program(browser, cpu, vulkan, seeds[i])),
        }
        faults = [
            report(step, [getattr(each, "name", each) for each in work[step][0]], work[step][1])
            for step in steps
        ]
    return any(faults) or any(each.broken for each in outcomes)


if __name__ == "__main__":
    sys.exit(main())
