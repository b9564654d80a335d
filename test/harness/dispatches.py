"""Dispatches of corpus kernels with the reference's results, for devices that air-run lacks."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from air_workbench import inputs
from harness import air, census
from harness.arrays import assert_same
from harness.runner import Array, Result, Runner

TYPES = {f"{kind}{bits}": f"{kind}{bits // 8}" for kind in "iuf" for bits in (8, 16, 32, 64)}
TYPES["bf16"] = "bfloat16"


@dataclass
class Dispatch:
    kernel: census.Outcome
    constants: dict[str, object]
    groups: list[int]
    size: list[int]
    buffers: dict[int, Array]
    expected: dict[int, Array]
    flags: list[str]

    def check(self, slot: int, actual: Array) -> None:
        assert_same(actual, self.expected[slot], what=f"{self.kernel.name}, buffer {slot}")

    def judge(self, actual: dict[int, Array], vulkan: Runner) -> Result:
        """What `air-run --check` says of these results, which knows what Metal leaves open.

        In the kernel's place, Vulkan runs one that copies them from a spare slot.
        """
        spare = max(set(range(31)) - set(actual))
        body, start = ["br label %next.0"], 0
        for index, (slot, array) in enumerate(actual.items()):
            copied = f"p1 %b{slot}, p1 %results[i8, {start}], i64 {array.nbytes}"
            body.append(f"""next.{index}:
              call void @llvm.memcpy.p1.p1.i64({copied}, i1 false)
              br label %next.{index + 1}""")
            start += array.nbytes
        body[0] = "br i1 $(icmp eq i32 %index, 0), label %next.0, label %next." + str(len(actual))
        copier = air.kernel(
            "\n".join([*body, f"next.{len(actual)}:", "ret void"]),
            *(air.buffer(f"b{slot}", slot) for slot in actual),
            air.buffer("results", spare),
            air.builtin("index", "thread_index_in_threadgroup"),
            name=self.kernel.name,
        )
        results = np.frombuffer(b"".join(array.tobytes() for array in actual.values()), np.uint8)
        flags = ["--check", f"--compiled={vulkan.file(copier)}", *self.flags]
        slots = [{**self.buffers, spare: results}.get(slot) for slot in range(32)]
        return vulkan.run(
            self.kernel.library, *flags, entry=self.kernel.name, buffers=slots, expect=None
        )


def to_array(data: str, rng: np.random.Generator) -> Array:
    """The array of air-run's DATA, with random values of our own."""
    if not data.startswith("random:"):
        parts = (part.split(":") for part in data.split(","))
        values = [np.array(float(value)).astype(TYPES[type]) for type, value in parts]
        return np.frombuffer(b"".join(value.tobytes() for value in values), np.uint8)
    _, type, count, _, *bounds = data.split(":")
    dtype = np.dtype(TYPES[type])
    if "f" in type:
        return rng.uniform(-1, 1, int(count)).astype(dtype)
    low, high = map(int, bounds) if bounds else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return rng.integers(low, high, int(count), dtype, endpoint=True)


def find(
    kernel: census.Outcome,
    cpu: Runner,
    rng: np.random.Generator,
    guesses: Sequence[inputs.Guess] = tuple(inputs.GUESSES[:4]),
) -> Dispatch | None:
    """Inputs on which the reference writes something and reports no fault."""
    for guess in guesses:
        flags, buffers = [], {}
        constants: dict[str, object] = {n: inputs.CONSTANTS.get(n, 0) for n in kernel.constants}
        for word in inputs.arguments(kernel.reflection(), guess, random.Random(kernel.name)):
            flag, *parts = word.split("=")
            if flag == "--buffer":
                buffers[int(parts[0])] = to_array(parts[1], rng)
            elif flag in ("--constant", "--specialize"):
                constants[parts[0]] = parts[1]
            else:
                flags.append(word)
        given = [f"--constant={name}={value}" for name, value in constants.items()]
        slots = [buffers.get(slot) for slot in range(32)]
        result = cpu.run(
            kernel.library, *flags, *given, entry=kernel.name, buffers=slots, expect=None
        )
        if result.status == "ok" and any(
            result[n].tobytes() != buffers[n].tobytes() for n in buffers
        ):
            size, groups = ([int(n) for n in word.split("=")[1].split(",")] for word in flags[:2])
            expected = {n: result[n] for n in buffers}
            return Dispatch(kernel, constants, groups, size, buffers, expected, flags + given)
    return None


def of_source(cpu: Runner, source: str, buffers: dict[int, Array], flags: list[str]) -> Dispatch:
    """Of the kernel `test`. The first two flags give the number of groups and their size."""
    kernel = census.Outcome(cpu.file(source), "test", "kernel", ())
    result = cpu.run(source, *flags, buffers=[buffers.get(slot) for slot in range(32)])
    groups, size = ([int(n) for n in word.split("=")[1].split(",")] for word in flags[:2])
    return Dispatch(kernel, {}, groups, size, buffers, {n: result[n] for n in buffers}, flags)
