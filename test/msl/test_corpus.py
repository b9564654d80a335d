"""clang accepts the MSL of real kernels, and those that it can run match the reference."""

import random

import pytest

from harness import census, corpus, dispatches, metal


@pytest.fixture(scope="module")
def sample(full, tmp_path_factory):
    library = corpus.library("mlx")
    names = random.Random(0).sample(sorted(corpus.entries(library)), 300 if full else 40)
    names += ["vvn_Addfloat32", "vn_copyuint8float32", "vv_Multiplycomplex64", "vv_Powerbool_"]
    folder = tmp_path_factory.mktemp("msl")
    outcomes = census.compile_entries(library, names, folder, ["--emit=msl", "--assume-no-alias"])
    assert not any(outcome.broken for outcome in outcomes)
    written = [outcome for outcome in outcomes if outcome.file]
    assert len(written) >= 0.95 * len(names)
    return written


def test_clang_accepts_them(sample, tmp_path):
    metal.check_syntax([outcome.file for outcome in sample], tmp_path)


def test_they_match_the_reference(sample, cpu, rng, tmp_path):
    runnable = [outcome for outcome in sample if not metal.cooperates(outcome.file.read_text())]
    cases = [found for each in runnable if (found := dispatches.find(each, cpu, rng))]
    print(f"{len(cases)} of {len(runnable)} kernels run")
    assert len(cases) >= 0.8 * len(runnable)
    sources = [(case.kernel.file.read_text(), case.constants) for case in cases]
    assert any("packed_" in msl for msl, _ in sources)
    kernels = metal.Kernels(sources, tmp_path)
    for number, case in enumerate(cases):
        for slot, actual in kernels.run(number, case.buffers, case.groups, case.size).items():
            case.check(slot, actual)


@pytest.mark.parametrize("package", ["sdl", "gfx", "metal"])
def test_other_entries_give_msl(package, tmp_path):
    outcomes = [
        outcome
        for library in corpus.libraries(package)
        for outcome in census.compile_entries(
            library, list(corpus.entries(library)), tmp_path, ["--emit=msl"]
        )
        if outcome.stage in ("kernel", "vertex", "fragment")
    ]
    assert not any(outcome.broken for outcome in outcomes)
    written = [outcome for outcome in outcomes if outcome.file]
    assert len(written) >= 0.75 * len(outcomes)
    for outcome in written:
        assert f" {outcome.name}(" in outcome.file.read_text()
