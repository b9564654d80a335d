"""Fused accesses give the results of the split ones, on Vulkan and as MSL."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

from harness import glsl, metal, tools

RECORDS = Path(__file__).parent / "shaders/records.comp"
FUSE = ["--fuse-wide-loads", "--fuse-wide-stores"]
BUFFERS = """
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer A { uint a[]; };
layout(binding = 0) buffer Halves { uint16_t halves[]; };
layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
layout(binding = 1) buffer B { uint b[]; };
layout(binding = 2) uniform Bases { int x, y, z, negative; };
layout(binding = 3, r32ui) uniform uimageBuffer image;
shared uint scratch;
void helper() { for (int k = 0; k < y; k++) b[k] = 1; }
"""


@pytest.mark.parametrize("optimize", [False, True], ids=["plain", "optimized"])
@pytest.mark.parametrize(
    "flags", [[], ["--msl-argument-buffers"]], ids=["slots", "argument-buffers"]
)
def test_records_are_five_packed_reads(flags, optimize, tmp_path):
    module = glsl.build(RECORDS, tmp_path, optimize=optimize)
    msl = tools.air_opt(module, "--fuse-wide-loads", "--emit=msl", *flags)
    reads = re.findall(r".*records\)?\.words\[", msl)
    assert len(reads) == 5
    assert all("*(const device packed_uint4*)" in read for read in reads)


@pytest.mark.parametrize("base", [0, 4, 8, 44])
def test_records_give_the_same_sums(base, vulkan, rng, tmp_path):
    module = glsl.build(RECORDS, tmp_path)
    words = rng.integers(0, 2**32, 64 * 20 + 11, np.uint32)
    buffers = [words, np.zeros(64, np.uint32), np.uint32([base, 63, 3, 0])]
    keyed = {f"0.{binding}": data for binding, data in enumerate(buffers)}
    expected = vulkan.run(module, groups=1, buffers=keyed)["0.1"]
    tested = vulkan.run(module, *FUSE, "--wide-alignment=test", groups=1, buffers=keyed)["0.1"]
    np.testing.assert_array_equal(tested, expected)

    resources = glsl.translate(module, tmp_path / "records.metal", *FUSE)["resources"]
    slots = {resource["binding"]: resource["slot"] for resource in resources}
    kernels = metal.Kernels([((tmp_path / "records.metal").read_text(), {})], tmp_path)
    results = kernels.run(0, {slots[n]: data for n, data in enumerate(buffers)}, [1], [64])
    np.testing.assert_array_equal(results[slots[1]], expected)


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("b[y] = 0;", "a store that may alias"),
        ("atomicAdd(b[y], 1);", "an atomic"),
        ("barrier();", "a barrier"),
        ("imageStore(image, 0, uvec4(1));", "an image access"),
        ("helper();", "a call"),
        ("scratch = first;", None),
    ],
)
def test_what_stops_a_run(statement, reason, tmp_path):
    body = f"uint first = a[x]; {statement} b[0] = first + a[x + 1];"
    module = glsl.kernel(f"{BUFFERS} void main() {{ {body} }}", tmp_path)
    done = tools.run(tools.AIR_OPT, module, "--fuse-wide-loads", "--fusion-remarks", "--emit=msl")
    assert ("packed_uint2" in done.stdout) == (reason is None)
    assert (f"{reason} comes between" if reason else "fused 2 loads") in done.stderr


def random_kernel(rng):
    """Runs of accesses whose indices look alike, and are neighbours or only seem to be."""
    bases = ["x", "y", "v", "x * 4", "y << 3", "x * y * 16", "v * 4 + 8", "negative + 1000"]
    shapes = [
        "{base} + {n}",
        "int(uint(({base}) * 4 + 4 * {n}) >> 2)",
        "(({base}) + 4 * {n}) >> 2",
        "(({base}) + {n}) >> 1",
        "({base}) | {n}",
        "((({base}) + 2 * {n}) & ~1) / 2u",
        "uint(uint8_t(({base}) + 250 + {n}))",
        "int(int8_t(({base}) + 124 + {n})) + 128",
        "uint(int64_t({base}) + 0x100000000l + {n})",
        "(uint(negative * 4 + 12 + 4 * {n}) >> 2) >> 22",
        "2000 - ({base}) - {n}",
    ]
    lines = ["int v = z * 4; uint sum = uint(halves[x] * halves[y]) + uint(bytes[x] * bytes[y]);"]
    for number in range(12):
        shape, base = rng.choice(shapes), rng.choice(bases)
        array, type = rng.choice(
            [("a", "uint")] * 3 + [("halves", "uint16_t"), ("bytes", "uint8_t")]
        )
        first, stores = rng.randrange(5), rng.random() < 0.4
        offsets = list(range(first, first + rng.choice([2, 3, 4, 4, 5, 8])))
        if rng.random() < 0.5:
            rng.shuffle(offsets)
        for n in offsets:
            place = f"{array}[{shape.format(base=f'({base})', n=n)}]"
            lines.append(
                f"{place} = {type}(sum += 77u);" if stores else f"sum = sum * 31u + {place};"
            )
            if rng.random() < 0.1:
                lines.append(
                    rng.choice(["v++;", "v += 4;", "a[y] = sum;", f"sum += uint({place});"])
                )
        lines.append(f"b[{number}] = sum;")
    return f"{BUFFERS} void main() {{ for (int k = 0; k < 2; k++) {{ {' '.join(lines)} }} }}"


def test_random_runs(vulkan, rng, full, recent_driver, tmp_path):
    fused = 0
    for seed in range(200 if full else 8):
        choices = random.Random(seed)
        module = glsl.kernel(random_kernel(choices), tmp_path, optimize=seed % 2 == 1)
        bases = np.int32([*(choices.randrange(7) for _ in range(3)), -choices.randrange(3, 8)])
        buffers = {"0.0": rng.integers(0, 2**32, 8192, np.uint32), "0.1": np.zeros(16, np.uint32)}
        buffers["0.2"] = bases
        expected = vulkan.run(module, groups=1, buffers=buffers).buffers
        for policy in ("prove", "test"):
            flags = [*FUSE, f"--wide-alignment={policy}"]
            result = vulkan.run(module, *flags, groups=1, buffers=buffers)
            np.testing.assert_equal(result.buffers, expected, f"seed {seed}: {result.command}")
        fused += tools.run(tools.AIR_OPT, module, *FUSE, "--fusion-remarks").stderr.count(": fused")
    assert fused > 16
