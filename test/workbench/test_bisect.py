"""air-bisect."""

import shutil
import sys
from pathlib import Path

import pytest

from harness import air, drawing, tools

DIVIDE = "examples/divide.ll", "--threads=2", "--buffer=0=u32:12,7", "--buffer=1=u32:4,0"
UNGUARDED = "--disable-pattern=unsigned-division"


def write_kernel(expression):
    Path("in.ll").write_text(air.map_kernel("i32", expression, "i32", "i32"))
    return "in.ll"


@pytest.mark.parametrize(
    "flags",
    [
        [UNGUARDED],
        ["--disable-pattern", "signed-division", UNGUARDED, "--lower-air=buffers=words", "--cse"],
        ["--skip-pass=guard-division", "--guard-bounds"],
    ],
)
def test_finds_what_is_switched_off(flags):
    assert (
        "first differs after --guard-division," in tools.run("air-bisect", *DIVIDE, *flags).stdout
    )


def test_finds_a_plugins_pass_among_others(plugin):
    source = write_kernel("lshr i32 %a, $(and i32 %b, 7)")
    passes = "-p", "builtin.module(cse,structurize,air.entry(swap-shifts),canonicalize)"
    found = tools.run("air-bisect", source, plugin, *passes, "-o", "before.mlir").stdout
    assert "first differs after --swap-shifts, pass 3 of" in found
    job = "--check", "--threads=1", "--buffer=0=u32:9", "--buffer=1=u32:2", "--buffer=2=u32:0"
    tools.run("air-run", source, *job, "--compiled=before.mlir")
    tools.run("air-run", source, *job, "--compiled=before.mlir", plugin, "--swap-shifts", status=2)


def test_names_a_plugins_pattern(plugin):
    source = write_kernel("sub i32 %a, $(udiv i32 %b, %a)")
    *_, found, cure = tools.run("air-bisect", source, plugin).stdout.splitlines()
    assert "first differs after --guard-division," in found
    assert cure == "The result is right with --disable-pattern=swap-difference"


def test_finds_it_in_a_fragment_function():
    quotient = "udiv i32 7, $(fptoui float $(extractelement <2 x float> %uv, i32 0) to i32)"
    color = f"insertelement <4 x float> zeroinitializer, float $(uitofp i32 $({quotient}) to float), i32 0"  # noqa: E501
    Path("in.ll").write_text(drawing.full_screen(drawing.output(f"$({color})")))
    draw = "--vertex=screen", "--vertices=3", "--texture=color0=format=rgba32f,size=2x2"
    found = tools.run("air-bisect", "in.ll", "--entry=shade", *draw, UNGUARDED).stdout
    assert "first differs after --guard-division," in found


def test_a_fault_in_the_build_itself_needs_a_good_one(plugin, monkeypatch):
    Path("broken").mkdir()
    for tool in "air-opt", "air-run":
        (wrapper := Path("broken", tool)).write_text(
            f'#!/bin/sh\nexec {tools.BUILD}/bin/{tool} {plugin} "$@"\n'
        )
        wrapper.chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", str(tools.ROOT))
    shutil.copy(tools.BUILD / "bin/air-bisect", "broken")
    bisect = sys.executable, "broken/air-bisect", write_kernel("sub i32 %a, %b")
    alone = tools.run(*bisect, status=1)
    assert "--good" in alone.stderr
    assert alone.stdout.splitlines()[-2:] == [
        "The result is right with --disable-pattern=swap-difference",
        "The result is right with --skip-pass=guard-division",
    ]
    assert "after --guard-division," in tools.run(*bisect, f"--good={tools.AIR_OPT}").stdout


def test_finds_where_a_refusal_starts():
    found = tools.run("air-bisect", *DIVIDE, "--skip-pass=alias-raw-words").stdout
    assert "first refused after --alias-raw-words," in found


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (DIVIDE, "nothing fails"),
        ([*DIVIDE, "--threads=3"], "cannot be compared (fault"),
        (["examples/julia.ll"], "name one entry"),
        (["examples/julia.ll", "--entry=julia"], "cannot be guessed"),
        (["saxpy.spv"], "not AIR"),
        (["saxpy.spv", "-o", "saxpy.spv"], "also an input"),
        ([*DIVIDE, "--good=./missing"], "missing"),
    ],
)
def test_says_why_there_is_nothing_to_find(words, message):
    tools.air_opt("examples/saxpy.ll", "-o", "saxpy.spv")
    error = tools.run("air-bisect", *words, status=1).stderr
    assert error.startswith("air-bisect: error: ") and message in error
