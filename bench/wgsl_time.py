"""How long the corpus sample takes to compile to WGSL, against SPIR-V.

Each library is one batch on one thread, and a time is the least of the rounds.
"""

import argparse
import tempfile
import time
from pathlib import Path

from harness import corpus, tools

SIZES = ["--group-size=64", "--threadgroup-memory=0=8192"]
OUTPUTS = {
    "WGSL": ["--emit=wgsl"],
    "SPIR-V for WebGPU": ["--target=webgpu"],
    "SPIR-V for WebGPU, not validated": ["--target=webgpu", "--no-validate"],
    "SPIR-V for Vulkan": [],
}


def measure(batches: dict[Path, list[str]], flags: list[str]) -> float:
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        for library, names in batches.items():
            entries = [f"--entry={name}" for name in names]
            command = [library, *entries, f"--out-dir={folder}", "-j1", *SIZES, *flags]
            tools.run(tools.AIR_OPT, *command, status=None, timeout=None)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench wgsl_time", description=__doc__)
    parser.add_argument("--every", type=int, default=40, help="of MLX and PyTorch, one kernel in N")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    batches = {
        library: corpus.sample(library, arguments.every)
        for package in corpus.PACKAGES
        for library in corpus.libraries(package)
    }
    rounds = [
        {name: measure(batches, flags) for name, flags in OUTPUTS.items()}
        for _ in range(arguments.rounds)
    ]
    least = {name: min(each[name] for each in rounds) for name in OUTPUTS}
    print(f"{sum(map(len, batches.values()))} entries\n")
    print("| Output | Seconds | WGSL over it |\n|---|---|---|")
    for name, seconds in least.items():
        print(f"| {name} | {seconds:.1f} | {least['WGSL'] / seconds:.2f} |")


if __name__ == "__main__":
    main()
