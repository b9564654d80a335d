"""air-reduce, and the lit files that it writes."""

import shutil
from pathlib import Path

import pytest

from air_workbench import lit
from harness import air, corpus, tools

NOISE = """
%a = load i32, p1 %in[i32, %id]
%b = load i32, p1 %in[i32, $(add i32 %id, 1)]
%c = mul i32 $(xor i32 %a, 5), $(add i32 %b, 3)
store i32 $(or i32 $(FAULT), $(and i32 %c, 1)), p1 %out[i32, %id]
"""


def write_kernel(fault):
    buffers = air.buffer("in", 0, access="read"), air.buffer("out", 1)
    Path("in.ll").write_text(air.kernel(NOISE.replace("FAULT", fault), *buffers, air.THREAD))
    return "in.ll"


def passes(test):
    done = tools.run("lit", "-v", test, status=None)
    assert "PASS:" in done.stdout or "FAIL:" in done.stdout, done.stdout + done.stderr
    return done.returncode == 0


def edit(test, old, new):
    assert old in test.read_text()
    test.write_text(test.read_text().replace(old, new))


def test_a_wrong_result_becomes_a_test_that_fails_until_it_is_fixed(plugin):
    shutil.copy(plugin.partition("=")[2], "faults.so")
    (test := Path("tests/minus.ll")).parent.mkdir()
    flags = "--load-pass-plugin=./faults.so", "--check-ir=--lower-air"
    tools.run("air-reduce", write_kernel("sub i32 %a, %b"), *flags, "-o", test)
    module = test.read_text().partition("; END.")[2]
    assert " sub " in module and " mul " not in module and "!air.version" in module
    # It stores to the buffer that may be written, and expects the reference's values there.
    assert "; CHECK: {{^}}1: " in test.read_text()
    assert not passes(test)
    edit(test, "--check ", "--check --disable-pattern=swap-difference ")
    assert passes(test)
    edit(test, "--lower-air", "--lower-air=buffers=addresses")
    assert not passes(test)


def test_a_refusal_keeps_its_message():
    source, test = write_kernel("call i32 @air.unheard_of.i32(i32 %c)"), Path("out.ll")
    tools.run("air-reduce", source, "-o", test)
    assert "air.unheard_of" in tools.refusal(test) and " xor " not in test.read_text()
    assert "; CHECK-NOT{LITERAL}: " in test.read_text()
    assert not passes(test)
    edit(test, "@air.unheard_of.i32", "@llvm.ctpop.i32")
    assert passes(test)


def test_a_given_test_does_not_cost_the_metadata():
    # It would also fail on a module that is empty.
    command = "air-opt %s 2>/dev/null | tee %t | grep -q arith.never"
    tools.run("air-reduce", write_kernel("sub i32 %a, %b"), f"--test={command}", "-o", "out.ll")
    assert "air.entry kernel @test" in tools.air_opt("out.ll")
    assert " load " not in Path("out.ll").read_text()
    assert not passes("out.ll")
    edit(Path("out.ll"), "arith.never", "air.return")
    assert passes("out.ll")


def test_check_lines_match_real_ir_under_other_names():
    for flags in [], ["--lower-air"]:
        ir = tools.air_opt(corpus.library("mlx"), "--entry=rmsfloat32", *flags)
        Path("checks").write_text("\n".join(lit.check_lines(ir, "CHECK")))
        tools.run("FileCheck", "checks", stdin=ir.replace("%", "%v"))
        head, middle, tail = ir.rpartition(", %")
        tools.run("FileCheck", "checks", stdin=f"{head}{middle}other{tail}", status=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--test=air-opt %s"], "nothing fails"),
        (["--threads=1", "--buffer=0=u32:1,2", "--buffer=1=u32:0"], "nothing fails"),
        (["--test=no-such-program %s"], "cannot be run"),
        (["--test=false"], "%s"),
        (["--test=false %s", "--match=oops"], "does not print"),
        (["--test=false %s", "--cse"], "belongs in its command"),
        (["--lower-iar"], "unknown option"),
        (["-o", "in.ll"], "also an input"),
        (["-o", "out.mlir"], ".ll"),
    ],
)
def test_bad_input_writes_nothing(words, message):
    source = write_kernel("sub i32 %a, %b")
    error = tools.run("air-reduce", source, "-o", "out.ll", *words, status=1).stderr
    assert error.startswith("air-reduce: error: ") and message in error
    assert {path.name for path in Path().iterdir()} == {"examples", "in.ll"}
