"""Fusion sees through what shader translators write, and keeps its results."""

import random
import re

import numpy as np
import pytest

from harness import glsl, metal, tools

FUSE = ["--fuse-wide-loads", "--fuse-wide-stores"]
PRELUDE = """
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 1) buffer Results { uint results[]; };
layout(binding = 2) uniform Given { uint first, flag, count, second; };
uint r0, r1, registers[4];
float floats[2];
uint twice(uint x) { return 2 * x; }
uint word(uint address) { return words[address >> 2]; }
uint checked(uint i) { if (i >= count) return 0; return words[i]; }
bool isInside(uint i) { return i < count; }
uint nested(uint address) { return isInside(address >> 2) ? word(address) : 0; }
void put(uint i, uint x) { if (i < count) words[i] = x; }
void advance(inout uint i) { i++; }
void clobber() { r0 += 4; registers[1] += 4; }
uint churn(uint x) { for (uint i = 0; i < flag; i++) x = x * 3 + i; return x; }
"""

#: How the word `n` after `first` gets into `x`.
PLAIN = {
    "variables": "uint i{n} = a + {n}; if (flag == 9) r1++; x = words[i{n}];",
    "private": "r0 = a + {n}; if (flag == 9) r1++; r0 = words[r0]; x = r0;",
    "registers": "registers[1] = a + {n}; registers[2] = words[registers[1]]; x = registers[2];",
    "float-registers": "floats[1] = uintBitsToFloat(a + {n}); x = words[floatBitsToUint(floats[1])];",  # noqa: E501
    "call": "x = words[a + {n}]; r1 = churn(x);",
    "helper": "x = word(4 * a + 4 * {n});",
    "shuffle": "x = subgroupShuffle(words[a + {n}], 0);",
}
CHECKED = {
    "choice": "x = a + {n} < count ? words[a + {n}] : 0;",
    "if": "x = 0; r0 = a + {n}; if (r0 < count) x = words[r0];",
    "signed": "x = int(a + {n}) >= 0 && int(a + {n}) < int(count) ? words[a + {n}] : 0;",
    "length": "x = a + {n} < words.length() ? words[a + {n}] : 0;",
    "early-return": "x = checked(a + {n});",
    "nested-helpers": "x = nested(4 * (a + {n}));",
}
#: Bounds whose default is not zero.
OTHERWISE = {"otherwise": "x = count <= a + {n} ? 7 : words[a + {n}];"}
SHAPES = PLAIN | CHECKED | OTHERWISE
WORDS = np.arange(1, 49, dtype=np.uint32) ** 3


def record(shape, folder, optimize=False):
    reads = (f"{SHAPES[shape].format(n=n)} sum = sum * 31 + x;" for n in range(20))
    main = f"void main() {{ uint a = first, x, sum = 0; {' '.join(reads)} results[0] = sum; }}"
    return glsl.kernel(PRELUDE + main, folder, optimize)


def expected_sum(shape, first):
    total = 0
    for index in range(first, first + 20):
        inside = index % 2**32 < len(WORDS)
        total = total * 31 + (int(WORDS[index % 2**32]) if inside else 7 * (shape in OTHERWISE))
    return total % 2**32


def firsts(shape):
    """Aligned and not; with bounds, also across the end and from below zero."""
    return [8, 3] + ([] if shape in PLAIN else [28, 32, 60, 2**32 - 4])


def buffers(first):
    return [WORDS, np.zeros(2, np.uint32), np.uint32([first, 2, len(WORDS), 0])]


@pytest.mark.parametrize("optimize", [False, True], ids=["plain", "optimized"])
@pytest.mark.parametrize("shape", SHAPES)
def test_twenty_words_are_five_reads(shape, optimize, vulkan, tmp_path):
    module, fused = record(shape, tmp_path, optimize), tmp_path / "fused.spv"
    tools.air_opt(module, "--fuse-wide-loads", "-o", fused)
    tools.validate(fused)
    assert tools.disassemble(fused).count("OpLoad %v4uint") == 5
    msl = tools.air_opt(module, "--fuse-wide-loads", "--emit=msl")
    assert len(re.findall(r"\*\((const )?device packed_uint4\*\)", msl)) == 5
    for first in firsts(shape):
        keyed = {f"0.{binding}": data for binding, data in enumerate(buffers(first))}
        result = vulkan.run(module, "--fuse-wide-loads", groups=1, buffers=keyed)
        assert result["0.1"][0] == expected_sum(shape, first), first


def test_checked_words_as_msl(tmp_path):
    shapes, sources, slots = ["choice", "if", "nested-helpers", "otherwise", "helper"], [], []
    for shape in shapes:
        output = tmp_path / "record.metal"
        resources = glsl.translate(record(shape, tmp_path), output, *FUSE)["resources"]
        slots.append({resource["binding"]: resource["slot"] for resource in resources})
        sources.append((output.read_text(), {}))
    kernels = metal.Kernels(sources, tmp_path)
    for index, (shape, slot) in enumerate(zip(shapes, slots, strict=True)):
        for first in firsts(shape):
            bound = {slot[binding]: data for binding, data in enumerate(buffers(first))}
            sums = kernels.run(index, bound, [1], [1])[slot[1]]
            assert sums[0] == expected_sum(shape, first), (shape, first)


@pytest.mark.parametrize("shape", ["choice", "early-return"])
def test_a_run_in_range_takes_one_branch(shape, tmp_path):
    printed = tools.air_opt(record(shape, tmp_path), "--fuse-wide-loads")
    # The test of all, and in its other arm that of each word.
    assert printed[printed.index("@main()") :].split("spirv.func")[0].count("Conditional") == 21


ADDRESSES = """
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
layout(binding = 1) buffer Results { uint results[]; };
layout(binding = 2) uniform Given { %s at; uint first; };
void main() { uint sum = 0; %s results[0] = sum; }
"""
BY_ADDRESS = {
    "array": ("Words", "at.words[first + {n}]"),
    "integer": ("uint64_t", "Word(at + 4 * uint64_t(first) + 4 * {n}).value"),
    "index": ("uint64_t", "Word(at + 4 * uint64_t(first + {n})).value"),
}


@pytest.mark.parametrize("shape", BY_ADDRESS)
def test_words_by_address(shape, vulkan, tmp_path):
    type, word = BY_ADDRESS[shape]
    reads = " ".join(f"sum = sum * 31 + {word.format(n=n)};" for n in range(20))
    module, fused = glsl.kernel(ADDRESSES % (type, reads), tmp_path), tmp_path / "fused.spv"
    tools.air_opt(module, "--fuse-wide-loads", "-o", fused)
    tools.validate(fused)
    assert len(re.findall(r"OpLoad %v4uint \S+ Aligned 16", tools.disassemble(fused))) == 5
    assert tools.air_opt(module, "--fuse-wide-loads", "--emit=msl").count("packed_uint4*") == 5
    for first in (8, 3):
        keyed = {"0.0": WORDS, "0.1": np.zeros(1, np.uint32), "0.2": np.uint32([0, 0, first, 0])}
        flags = "--fuse-wide-loads", "--embed=0.2:0=buffer:0.0"
        result = vulkan.run(module, *flags, groups=1, buffers=keyed)
        assert result["0.1"][0] == expected_sum(shape, first)


@pytest.mark.parametrize(("qualifier", "loads"), [("", 0), ("volatile", 5), ("coherent", 5)])
def test_shared_blocks_by_address_keep_their_loads(qualifier, loads, tmp_path):
    text = f"""
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) {qualifier} buffer P {{ uint a, b, c, d; }};
    layout(binding = 0) buffer Given {{ P p; uint sum; }};
    void main() {{ P q = p; sum = q.a + q.b + q.c + q.d + q.a; }}
    """
    tools.air_opt(glsl.kernel(text, tmp_path), *FUSE, "-o", tmp_path / "fused.spv")
    assert (
        len(re.findall(r"OpLoad %uint .* Aligned", tools.disassemble(tmp_path / "fused.spv")))
        == loads
    )


def test_stores_that_meet_by_a_wrap_stay_in_order(vulkan, tmp_path):
    text = """
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(buffer_reference, buffer_reference_align = 16) buffer Pair { uint a, b; };
    layout(binding = 1) buffer Given { uint64_t base; uint index; };
    void main() {
      uint8_t k = uint8_t(index);
      uint64_t wrapped = base + 16ul * uint64_t(uint8_t(k + uint8_t(255)));
      uint64_t last = base + 16ul * uint64_t(k) + 4080ul;
      Pair(wrapped).a = 1; Pair(last).a = 2; Pair(wrapped).b = 3;
    }
    """
    keyed = {"0.0": np.zeros(1024, np.uint32), "0.1": np.zeros(4, np.uint32)}
    flags = *FUSE, "--embed=0.1:0=buffer:0.0"
    result = vulkan.run(glsl.kernel(text, tmp_path), *flags, groups=1, buffers=keyed)
    assert result["0.0"][1020:1022].tolist() == [2, 3]


@pytest.mark.parametrize(
    ("second", "branches"),
    [
        ("limit > 0", 1),
        ("buffers[k].words.length() > 0", 2),
        ("uniforms[3].value > 0", 2),
        ("sized[3] > 0", 2),
    ],
)
def test_what_may_be_missing_stays_behind_its_test(second, branches, tmp_path):
    text = f"""
    layout(constant_id = 0) const uint size = 4;
    layout(binding = 0) buffer Words {{ uint words[]; }} buffers[2];
    layout(binding = 1) uniform Value {{ uint value; }} uniforms[4];
    layout(binding = 2) uniform Given {{ uint k, limit; }};
    uint sized[size];
    void main() {{ if (k < 2 && ({second}) == true) buffers[0].words[0] = 1; }}
    """
    printed = tools.air_opt(glsl.kernel(text, tmp_path), *FUSE)
    assert printed.count("BranchConditional") == branches


def test_the_command_line_of_spirv_cross(tmp_path):
    line = "--msl --msl-version 20300 --msl-argument-buffers --msl-texture-buffer-native"
    flags = [*line.split(), "--msl-pad-fragment-output"]
    module = glsl.build(tools.ROOT / "test/spirv/shaders/records.comp", tmp_path)
    tools.air_opt(*flags, module, "--output", output := tmp_path / "out.txt")
    ours, theirs = output.read_text(), tools.run("spirv-cross", *flags, module).stdout
    interface = re.compile(r"^kernel .*|.*\[\[id\(.*", re.M)
    assert interface.findall(ours) == interface.findall(theirs) != []


#: Each changes a word or an index, or looks as if it might.
DISTURBANCES = [
    "words[second] = sum;",
    "put(a + 2, sum);",
    "advance(a);",
    "a += 4;",
    "clobber();",
    "if (sum % 3 == 0) a++;",
    "if (sum % 2 == 0) words[a % 40] = 5;",
    "for (uint k = 0; k < flag; k++) {{ sum += checked(a); a++; }}",
    "atomicAdd(words[second], 1);",
    "registers[sum % 4] = 3;",
    "if (sum % 61 == 0) return;",
    "if (sum % 7 == 0) continue;",
    "sum = twice(churn(sum));",
]
#: An index that is set once, and is still the same only if nothing disturbs it.
HELD = ["x = checked(r0 + {n});", "x = registers[1] + {n} < count ? words[registers[1] + {n}] : 1;"]
STORES = [
    "put(a + {n}, sum += 9);",
    "if (a + {n} < count) words[a + {n}] = sum; sum += 9;",
    "if (a + {n} >= count) sum++; else words[a + {n}] = r1 + sum;",
    "if (a + {n} < count && sum % 5 != 0) words[a + {n}] += sum;",
]


def random_program(rng):
    lines = []
    for number in range(8):
        shape = rng.choice([*SHAPES.values(), *HELD, *HELD, *STORES, *STORES])
        start = rng.choice(
            ["first", "second", "4 * first", "count - 3", "first + pass", "sum % 64"]
        )
        if shape not in PLAIN.values() and rng.random() < 0.15:
            start = "first - 6"
        elif shape in PLAIN.values():
            start = f"({start}) % 16" if "count" in start or "%" in start else start
        statements = [f"uint a = {start}; r0 = a; registers[1] = a;"]
        offsets = list(range(rng.choice([2, 3, 4, 4, 5, 8])))
        if rng.random() < 0.3:
            rng.shuffle(offsets)
        for n in offsets:
            statements.append(f"{shape.format(n=n)} sum = sum * 31 + x;")
            if rng.random() < 0.12:
                statements.append(rng.choice(DISTURBANCES).format())
        lines.append(f"{{ {' '.join(statements)} }} results[{number}] += sum;")
    passes = f"for (uint pass = 0; pass < flag; pass++) {{ {' '.join(lines)} }}"
    return f"{PRELUDE} void main() {{ uint x = 0, sum = 1; r1 = 0; {passes} }}"


def test_random_programs(vulkan, rng, full, recent_driver, tmp_path):
    remarks = ""
    for seed in range(300 if full else 10):
        choices = random.Random(seed)
        module = glsl.kernel(random_program(choices), tmp_path, optimize=seed % 3 == 2)
        policy = choices.choice(["auto", "auto", "test"])
        flags = [*choices.sample(FUSE, 2), f"--wide-alignment={policy}"]
        for first in (4, choices.randrange(8)):
            given = np.uint32([first, 2, choices.choice([12, 22, 80]), choices.choice([4, 5, 8])])
            words = rng.integers(0, 2**32, 80, np.uint32)
            keyed = {"0.0": words, "0.1": np.zeros(8, np.uint32), "0.2": given}
            expected = vulkan.run(module, groups=1, buffers=keyed).buffers
            result = vulkan.run(module, *flags, groups=1, buffers=keyed)
            np.testing.assert_equal(result.buffers, expected, f"seed {seed}: {result.command}")
        remarks += tools.run(tools.AIR_OPT, module, *flags, "--fusion-remarks").stderr
    for words in ("stores into one", "of its bounds", "of its alignment", "comes between"):
        assert words in remarks
