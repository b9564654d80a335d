"""Statistics, times and remarks of a batch, and what must hold for every pass and module."""

import json
import re
from collections import Counter

import pytest

from harness import glsl, tools

EXAMPLES = tools.ROOT / "examples"
ENTRIES = [("divide", "divide"), ("julia", "screen"), ("julia", "julia"), ("saxpy", "saxpy")]
INPUTS = [EXAMPLES / f"{name}.ll" for name in ("divide", "julia", "saxpy")]


def printed(*arguments, status=0):
    return tools.run(tools.AIR_OPT, *arguments, status=status).stderr


def counts(report):
    sections = re.findall(r"^([\w-]+)\n((?:  \(S\).*\n)*)", report, re.M)
    return Counter(
        {
            (flag, name): int(count)
            for flag, rows in sections
            for count, name in re.findall(r"(\d+) (\S+)", rows)
        }
    )


def alone(*flags):
    return [
        printed(EXAMPLES / f"{file}.ll", f"--entry={entry}", "--emit=spirv", *flags)
        for file, entry in ENTRIES
    ]


def test_a_batch_sums_its_entries(tmp_path):
    flags = "--mlir-pass-statistics", f"--out-dir={tmp_path}"
    one, three = (printed(*INPUTS, *flags, jobs) for jobs in ("-j1", "-j3"))
    assert one == three and one.count("statistics report") == 1
    assert +counts(one) == sum(map(counts, alone("--mlir-pass-statistics")), Counter())
    assert counts(one)["alias-raw-words", "store-whole-words"] == 2


def test_a_refusal_leaves_the_report_of_the_others(tmp_path):
    (bad := tmp_path / "bad.mlir").write_text("air.nonsense")
    flags = "--mlir-pass-statistics", "--mlir-timing", f"--out-dir={tmp_path / 'out'}"
    report = printed(bad, INPUTS[0], *flags, status=1)
    assert counts(report)["guard-division", "unsigned-division"] == 1
    assert "Parse MLIR" in report and "1 of 2 were refused" in report


def test_a_batch_has_the_remarks_of_its_entries_in_order(tmp_path):
    batch = *INPUTS, "-j3", f"--out-dir={tmp_path}", "--remarks-filter=.*"
    assert printed(*batch) == "".join(alone("--remarks-filter=.*"))
    file = tmp_path / "remarks.yaml"
    assert printed(*batch, "--remark-format=yaml", f"--remarks-output-file={file}") == ""
    functions = re.findall(r"^Function: +(\w+)", file.read_text(), re.M)
    assert functions == re.findall(r"Function=(\w+)", printed(*batch))
    assert list(dict.fromkeys(functions)) == [entry for _, entry in ENTRIES]


@pytest.mark.parametrize("display", ["tree", "list"])
def test_a_batch_times_each_step_once(display, tmp_path):
    flags = "--mlir-timing", f"--mlir-timing-display={display}", "--mlir-output-format=json"
    rows = json.loads(printed(*INPUTS, "-j2", f"--out-dir={tmp_path}", *flags))
    names = [row["name"] for row in rows]
    assert len(names) == len(set(names))
    assert {"Import", "AliasRawWords", "Write", "Total"} <= set(names)
    assert any("WordLayout" in name for name in names) == (display == "list")


def test_air_run_does_not_ignore_the_flag():
    done = tools.run(tools.AIR_RUN, INPUTS[0], "--mlir-pass-statistics", status=None)
    assert done.returncode and "--mlir-pass-statistics is for air-opt" in done.stderr


def test_a_batch_writes_bytecode(tmp_path):
    printed(*INPUTS, "--emit-bytecode", f"--out-dir={tmp_path}")
    assert tools.air_opt(tmp_path / "saxpy.mlirbc") == tools.air_opt(INPUTS[2])


@pytest.mark.parametrize(
    "source", sorted((tools.ROOT / "test/spirv/shaders").iterdir()), ids=lambda path: path.name
)
def test_modules_survive_bytecode_and_clean_ups(source, tmp_path):
    module = glsl.build(source, tmp_path)
    direct, bytecode, back = (tmp_path / name for name in ("a.spv", "a.mlirbc", "b.spv"))
    tools.air_opt(module, "--guard-division", "-o", direct)
    reported = "--remarks-filter=.*", "--mlir-pass-statistics"
    tools.air_opt(module, "--guard-division", *reported, "--emit-bytecode", "-o", bytecode)
    tools.air_opt(bytecode, "-o", back)
    assert back.read_bytes() == direct.read_bytes()
    tools.air_opt(bytecode, "--symbol-dce", "--strip-debuginfo", "-o", back)
    assert back.stat().st_size <= direct.stat().st_size
