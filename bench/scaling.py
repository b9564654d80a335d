"""What ten times the blocks, instructions, entries or resources cost in time, memory and output."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import measure
from harness import synthetic, tools

#: Each shape and its smaller size. SPIR-V allows 1,023 levels of nesting.
SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "Early exits": (synthetic.early_exits, 500),
    "Nested ifs": (synthetic.nested_ifs, 100),
    "One long block": (synthetic.long_block, 3000),
    "A big switch": (synthetic.big_switch, 500),
    "Entries in one module": (synthetic.many_entries, 30),
    "Resources": (synthetic.many_resources, 200),
    "Levels of a call tree": (synthetic.call_tree, 19),
    # The driver inlines each choice, so many more roots are past the limit on instructions.
    "Roots of a pointer, with ten loads to each": (synthetic.many_roots, 10),
    "Uber-shader features": (synthetic.uber_shader, 22),
}
#: The same for `--emit=msl`, where SPIRV-Cross has its share.
MSL_SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "MSL: values that a loop carries": (synthetic.many_phis, 1000),
    "MSL: functions": (synthetic.many_functions, 500),
    "MSL: loops in a row": (synthetic.loops_in_a_row, 300),
    "MSL: nested ifs": (synthetic.nested_ifs, 100),
    "MSL: one long block": (synthetic.long_block, 1000),
}

#: And for `--emit=wgsl`, which nests too little for the ifs.
WGSL_SHAPES = {"WG" + name[1:]: shape for name, shape in MSL_SHAPES.items() if "nested" not in name}
ALL_SHAPES = SHAPES | MSL_SHAPES | WGSL_SHAPES


def row(name: str, scratch: Path) -> list[object]:
    generate, count = ALL_SHAPES[name]
    suffix = "metal" if name in MSL_SHAPES else "wgsl" if name in WGSL_SHAPES else "spv"
    source = scratch / "input.air"
    command = [tools.AIR_OPT, source, f"--out-dir={scratch / name}", "-j1"]
    command += ["--emit=msl"] * (name in MSL_SHAPES)
    command += ["--emit=wgsl", "--group-size=64"] * (name in WGSL_SHAPES)
    runs, memory, output = [], [], []
    for size in (count, 10 * count):
        tools.run(tools.LLVM_BIN / "llvm-as", "-o", source, stdin=generate(size))
        runs.append(measure.fastest(*command, "--no-validate"))
        memory.append(measure.peak_megabytes(*command, "--no-validate"))
        output.append(sum(file.stat().st_size for file in (scratch / name).glob(f"*.{suffix}")))
    small, large = runs
    validated = measure.usage(*command)
    if validated.status:
        return [name, 10 * count, "refused"]
    ratios = large.cpu / small.cpu, memory[1] / memory[0], output[1] / output[0]
    return [name, 10 * count, large.cpu, *ratios, max(validated.cpu - large.cpu, 0.0)]


def main() -> None:
    argparse.ArgumentParser("scripts/bench scaling", description=__doc__).parse_args()
    header = ["Shape", "Count", "Seconds", "Time against a tenth", "Memory", "Output"]
    with tempfile.TemporaryDirectory() as scratch:
        rows = (row(name, Path(scratch)) for name in ALL_SHAPES)
        measure.print_table([*header, "Validation, seconds"], rows)


if __name__ == "__main__":
    main()
