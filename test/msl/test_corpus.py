"""clang accepts the MSL of real shaders, and what it runs matches the reference."""

import random
import re

import pytest

from harness import census, corpus, dispatches, metal, msl_sweep


@pytest.fixture(scope="module")
def sample(full, tmp_path_factory):
    library = corpus.library("mlx")
    names = random.Random(0).sample(sorted(corpus.entries(library)), 300 if full else 40)
    names += ["vvn_Addfloat32", "vn_copyuint8float32", "vv_Multiplycomplex64", "rmsbfloat16"]
    names += ["steel_gemm_fused_nn_float16_float16_bm64_bn64_bk16_wm2_wn2"]
    outcomes = census.compile_entries(
        library, names, tmp_path_factory.mktemp("msl"), ["--emit=msl"]
    )
    assert [outcome.reason for outcome in outcomes if outcome.reason] == []
    return outcomes


@pytest.fixture(scope="module")
def graphics(tmp_path_factory):
    packages = ["sdl", "gfx", "metal", "flutter"]
    outcomes = census.take(packages, tmp_path_factory.mktemp("msl"), ["--emit=msl"])
    stages = [outcome for outcome in outcomes if outcome.stage in ("vertex", "fragment")]
    assert [outcome.reason for outcome in stages if outcome.reason] == []
    return stages


def test_clang_accepts_them(sample, graphics, tmp_path):
    assert msl_sweep.rejected([*sample, *graphics], tmp_path) == []


def test_kernels_match_the_reference(sample, cpu, vulkan, tmp_path):
    verdicts = list(msl_sweep.compare_kernels(sample, cpu, vulkan, tmp_path).values())
    assert set(verdicts) <= {"equal", "undetermined"}
    assert verdicts.count("equal") >= 0.8 * len(sample)


def test_a_wrong_result_is_judged_different(sample, cpu, vulkan, rng):
    job = dispatches.find(next(each for each in sample if each.name == "vvn_Addfloat32"), cpu, rng)
    assert job.judge(job.expected, vulkan).status == "equal"
    job.expected[2][5] += 1
    assert job.judge(job.expected, vulkan).status == "different"


def test_fragment_functions_match_the_reference(graphics, cpu, tmp_path):
    verdicts = msl_sweep.compare_fragments(graphics, cpu, tmp_path)
    assert set(verdicts.values()) == {"equal"}
    assert len(verdicts) >= 0.9 * sum(each.stage == "fragment" for each in graphics)


def test_graphics_have_no_raw_words_and_no_names_of_glsl(graphics):
    for outcome in graphics:
        if outcome.library.parent.name in ("sdl", "gfx"):
            assert not re.search(r"\braw_|\bgl_|volatile", outcome.file.read_text()), outcome.name


@pytest.mark.parametrize("package", ["sdl", "gfx"])
def test_the_stand_in_accepts_the_original_sources(package, tmp_path):
    sources = corpus.sources(package, r"\.metal$|shaders/macros\.h$")
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    parts = {part for text in sources.values() for part in re.findall(r"COMPILE_\w+", text)}
    files = sorted(tmp_path.glob("*.metal"))
    assert len(files) >= 2
    flags = [f"-D{part}" for part in parts] + [f"-I{tmp_path}"]
    for file in files:
        metal.check_syntax([file], tmp_path, *flags)


@pytest.mark.parametrize(
    "mistake",
    [
        "kernel void f(constant float *a) { a[0] = 1; }",
        "kernel void f(device float *a) { threadgroup float *b = a; }",
        "kernel void f(device float *a) { thread float &b = a[0]; }",
        "kernel void f(texture2d<float> t) { t.write(float4(0), uint2(0)); }",
        "kernel void f(texture2d<float> t, sampler s) "
        "{ t.sample(s, float2(0), int2(0), level(0)); }",
    ],
)
def test_the_stand_in_rejects_what_metal_does(mistake, tmp_path):
    (tmp_path / "wrong.metal").write_text(f"using namespace metal;\n{mistake}")
    with pytest.raises(AssertionError, match="error: "):
        metal.check_syntax([tmp_path / "wrong.metal"], tmp_path)
