"""clang accepts the MSL of real kernels, and those that it can run match the reference."""

import random

import numpy as np
import pytest

from harness import census, corpus, inputs, metal
from harness.arrays import assert_same

TYPES = {f"{kind}{bits}": f"{kind}{bits // 8}" for kind in "iuf" for bits in (8, 16, 32, 64)}
TYPES["bf16"] = "bfloat16"


@pytest.fixture(scope="module")
def sample(full, tmp_path_factory):
    library = corpus.library("mlx")
    names = random.Random(0).sample(sorted(corpus.entries(library)), 300 if full else 40)
    names += ["vvn_Addfloat32", "vn_copyuint8float32", "vv_Multiplycomplex64"]
    folder = tmp_path_factory.mktemp("msl")
    outcomes = census.compile_entries(library, names, folder, ["--emit=msl", "--assume-no-alias"])
    assert [outcome.reason for outcome in outcomes if outcome.reason] == []
    return outcomes


def test_clang_accepts_them(sample, tmp_path):
    metal.check_syntax([outcome.file for outcome in sample], tmp_path)


def to_array(data, rng):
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


def find_dispatch(outcome, cpu, rng):
    """Inputs on which the reference writes something and reports no fault, and what it wrote."""
    for guess in inputs.GUESSES[:4]:
        flags, buffers = [], {}
        constants = {name: census.CONSTANTS.get(name, 0) for name in outcome.constants}
        for word in inputs.arguments(outcome.reflection(), guess, random.Random(outcome.name)):
            flag, *parts = word.split("=")
            if flag == "--buffer":
                buffers[int(parts[0])] = to_array(parts[1], rng)
            elif flag in ("--constant", "--specialize"):
                constants[parts[0]] = parts[1]
            else:
                flags.append(word)
        job = {"entry": outcome.name, "buffers": buffers, "constants": constants, "expect": None}
        result = cpu.run(outcome.library, *flags, **job)
        if result.status == "ok" and any(result[n].tobytes() != buffers[n].tobytes() for n in buffers):
            sizes = ([int(n) for n in word.split("=")[1].split(",")] for word in flags[1::-1])
            return constants, (buffers, *sizes), result.buffers
    return None


def test_they_match_the_reference(sample, cpu, rng, tmp_path):
    runnable = [outcome for outcome in sample if not metal.cooperates(outcome.file.read_text())]
    cases = [(each, *found) for each in runnable if (found := find_dispatch(each, cpu, rng))]
    print(f"{len(cases)} of {len(runnable)} kernels run")
    assert len(cases) >= 0.8 * len(runnable)
    sources = [(outcome.file.read_text(), constants) for outcome, constants, _, _ in cases]
    assert any("packed_" in msl for msl, _ in sources)
    kernels = metal.Kernels(sources, tmp_path)
    for number, (outcome, _, dispatch, expected) in enumerate(cases):
        for slot, actual in kernels.run(number, *dispatch).items():
            assert_same(actual, expected[slot], what=f"{outcome.name}, buffer {slot}")


@pytest.mark.parametrize("package", ["sdl", "gfx", "metal"])
def test_other_entries_give_msl(package, tmp_path):
    outcomes = [
        outcome
        for library in corpus.libraries(package)
        for outcome in census.compile_entries(library, list(corpus.entries(library)), tmp_path, ["--emit=msl"])
        if outcome.stage in ("kernel", "vertex", "fragment")
    ]
    assert not any(outcome.broken for outcome in outcomes)
    written = [outcome for outcome in outcomes if outcome.file]
    assert len(written) >= 0.75 * len(outcomes)
    for outcome in written:
        assert f" {outcome.name}(" in outcome.file.read_text()
