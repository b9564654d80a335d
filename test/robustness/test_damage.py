"""Damaged files get an ordinary error, and take nothing else with them."""

import json
import struct

import pytest

from harness import tools
from robustness import caps, containers, mutations


def test_mutations_of_real_libraries(tmp_path, full):
    results = [mutations.try_mutation(seed, tmp_path) for seed in range(10_000 if full else 300)]
    assert [command for outcome, command in results if outcome in mutations.BAD] == []
    assert {"compiled", "refused"} <= {outcome for outcome, _ in results}


def test_reader_crash_is_one_line(tmp_path):
    (path := tmp_path / "bad.air").write_bytes(containers.crashing_module())
    assert caps.refusal(path, "-o", tmp_path / "out.spv").count("\n") == 1
    assert list(tmp_path.iterdir()) == [path]


@pytest.fixture
def mixed(tmp_path):
    modules = {name: containers.kernel(name) for name in ("first", "bad", "last")}
    modules["bad"] = containers.crashing_module()
    (path := tmp_path / "mixed.metallib").write_bytes(containers.metallib(modules))
    return path


@pytest.mark.parametrize("jobs", [1, 2])
def test_batch_loses_only_the_bad_entry(mixed, tmp_path, jobs):
    caps.refusal(mixed, f"--out-dir={tmp_path}/out", f"-j{jobs}")
    assert sorted(path.name for path in tmp_path.glob("out/*.spv")) == ["first.spv", "last.spv"]
    assert "corrupt input" in (tmp_path / "out/index.json").read_text()


def test_runner_batch_loses_only_the_bad_job(mixed):
    job = "--batch=-", "--device=cpu", "--threads=1", "--buffer=0=zeros:4", "--print=0"
    done = tools.run(tools.AIR_RUN, mixed, *job, stdin="--entry=bad\n--entry=last\n", status=1)
    bad, last = map(json.loads, done.stdout.splitlines())
    assert "corrupt input" in bad["message"] and last["printed"] == "0: 7\n"


@pytest.mark.parametrize("value", [2**31, 2**63, 2**64 - 1])
@pytest.mark.parametrize("field", [16, 24, 32, 72, 80, 88, b"MDSZ", b"OFFT"])
def test_offsets_that_lie(tmp_path, field, value):
    library = bytearray(containers.metallib({"k": containers.kernel("k")}))
    at = field if isinstance(field, int) else library.index(field) + (22 if field == b"OFFT" else 6)
    struct.pack_into("<Q", library, at, value)
    (path := tmp_path / "lying.metallib").write_bytes(library)
    assert "metallib" in caps.refusal(path).removeprefix(str(path))


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("'descr': '<f4', 'fortran_order': False, 'shape': (4611686018427387904, 4)", "needs"),
        ("'descr': '<f4', 'fortran_order': False, 'shape': (-1,)", "bad shape"),
        ("'descr': '<f4', 'fortran_order': True, 'shape': (1, 1)", "C order"),
        ("'descr': '>f4', 'fortran_order': False, 'shape': (1,)", "little-endian"),
        ("'descr': '<f8', 'fortran_order': False, 'shape': (1,)", "Metal has"),
        (f"'descr': '<f4', 'fortran_order': False, 'shape': ({'1,' * 30000})", "64 axes"),
    ],
    ids=["overflow", "negative", "fortran", "big-endian", "double", "many-axes"],
)
def test_bad_npy(cpu, tmp_path, header, words):
    path = tmp_path / "bad.npy"
    header = "{" + header + "}"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + bytes(4))
    result = cpu.submit([tools.ROOT / "examples/saxpy.ll", f"--buffer=0={path}"])
    assert result.status == "error" and words in result.message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[" * 5_000_000, "lists and objects"),
        ('{"version": 2}', "at reflection.version"),
        ('{"version": 1, "resources": [{"binding": -1}]}', "resources[0].binding"),
        ('{"version": 1, "push_constants": [{"size": 4294967295}]}', "push_constants[0].size"),
        ('{"version": 1, "group_size": {"fixed": [0]}}', "group_size.fixed"),
    ],
    ids=["deep", "version", "negative", "huge", "short"],
)
def test_bad_reflection(vulkan, tmp_path, text, words):
    tools.air_opt(tools.ROOT / "examples/saxpy.ll", "-o", module := tmp_path / "saxpy.spv")
    (reflection := tmp_path / "bad.json").write_text(text)
    result = vulkan.submit([module, f"--reflection={reflection}", "--threads=1"])
    assert result.status == "error" and words in result.message
