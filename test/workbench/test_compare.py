"""air-compare."""

import csv
import re
from pathlib import Path

import pytest
from PIL import Image

from harness import air, synthetic, tools

DIVIDE, SAXPY = "examples/divide.ll", "examples/saxpy.ll"
BY_ZERO = "--threads=2", "--buffer=0=u32:12,7", "--buffer=1=u32:4,0"


def compare(*words, status=0):
    """What it prints, and the rows of its CSV."""
    done = tools.run("air-compare", *words, "--repeat=1", "--csv=out.csv", status=status)
    with open("out.csv", newline="") as file:
        return done, list(csv.DictReader(file))


def test_counts_are_those_of_the_module():
    Path("records.ll").write_text(synthetic.record_loop())
    variants = {"split": ["--lower-air"], "fused": [], "addresses": ["--buffers=addresses"]}
    given = (f"--variant={name}={' '.join(flags)}" for name, flags in variants.items())
    _, rows = compare("records.ll", *given, "--no-run")
    for row, flags in zip(rows, variants.values(), strict=True):
        tools.air_opt("records.ll", *flags, "-o", "module.spv")
        text = tools.disassemble(Path("module.spv"))
        pointers = re.findall(r"(%\w+) = Op\w+ %_ptr_(?:Physical)?StorageBuffer", text)
        loaded = [t for t, source in re.findall(r"OpLoad (\S+) (\S+)", text) if source in pointers]
        assert int(row["instructions"]) == len(text.partition("OpFunction ")[2].splitlines())
        assert int(row["loads"]) == len(loaded)
        assert int(row["vector_loads"]) == sum(type.startswith("%v") for type in loaded)
        assert int(row["bytes"]) == Path("module.spv").stat().st_size
        assert (row["stores"], row["status"], row["device_ms"]) == ("1", "compiled", "")
        assert float(row["compile_ms"]) > 0
    assert int(rows[0]["loads"]) >= 20 > int(rows[1]["loads"])


def test_tables_sum_the_chosen_entries():
    Path("other.ll").write_text(air.map_kernel("i32", "udiv i32 %a, %b", "i32", "i32"))
    bare = "--variant=bare=--lower-air=guard-division=false"
    inputs = DIVIDE, SAXPY, "other.ll", "examples/julia.ll"
    entries = "--entry=divide", "--entry=t*", "--entry=julia"
    done, rows = compare(*inputs, *entries, "--variant=guarded=", bare, "--plot=out.png")
    assert [row["entry"] for row in rows[::2]] == ["divide", "test", "julia"]
    assert [row["status"] for row in rows[::2]] == ["equal", "equal", "no dispatch"]
    assert float(rows[0]["device_ms"]) > 0
    assert [row["guard-division/unsigned-division"] for row in rows] == list("101000")
    assert "Sums over 3 of 3 entries; device time over 2" in done.stdout
    assert f"| guarded | {sum(int(row['instructions']) for row in rows[::2])} |" in done.stdout
    assert "| guard-division/unsigned-division | 2 | 0 |" in done.stdout
    assert Image.open("out.png").width > 500


def test_a_refused_entry_is_left_out_of_every_sum():
    atomic = "call void @air.atomic.global.max.u.i64(p1 %out, i64 1, i32 0, i32 2, i1 true)"
    Path("atomic.ll").write_text(air.kernel(atomic, air.buffer("out", 0)))
    variants = "--variant=all=", "--variant=few=--disable-feature=int64-atomics"
    done, rows = compare(SAXPY, "atomic.ll", *variants, "--no-run")
    assert [row["status"] for row in rows] == ["compiled"] * 3 + ["refused"]
    assert rows[3]["message"] in done.stderr and rows[3]["bytes"] == ""
    assert "Sums over 1 of 2" in done.stdout
    assert f"| all | {rows[0]['instructions']} |" in done.stdout


def test_a_plugin_stays_in_its_variant_and_a_difference_fails(plugin):
    Path("minus.ll").write_text(air.map_kernel("i32", "sub i32 %a, %b", "i32", "i32"))
    done, rows = compare("minus.ll", f"--variant=mine={plugin}", "--variant=theirs=", status=2)
    assert [row["status"] for row in rows] == ["different", "equal"]
    assert [row["guard-division/swap-difference"] for row in rows] == ["1", "0"]
    tools.run("bash", "-c", re.search("to repeat it: (.*)", done.stderr)[1], status=2)


def test_flags_replace_a_guess_or_a_part_of_it():
    bare = "--variant=bare=--skip-pass=guard-division"
    compare(DIVIDE, bare, "--threads", "2", *BY_ZERO[1:], status=2)
    compare(DIVIDE, bare, "--buffer=1=zeros:4096", status=2)
    assert compare(DIVIDE, bare, *BY_ZERO, "--no-check")[1][0]["status"] == "ok"


def test_names_stay_text():
    Path("a.ll").write_text(air.kernel("", name="plain").replace("@plain", '@"=1|$\\\\x$ \\22"'))
    done, (row,) = compare("a.ll", "--variant=@|$\\y$=", "--no-run", "--plot=out.svg")
    assert (row["entry"], row["variant"]) == ("'=1|$\\x$ \"", "'@|$\\y$")
    assert "| @\\|$\\y$ |" in done.stdout


def test_spirv_is_an_entry():
    tools.air_opt(SAXPY, "-o", "saxpy.spv")
    _, (row,) = compare("saxpy.spv")
    assert (row["entry"], row["loads"], row["status"]) == ("saxpy", "3", "no dispatch")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.ll"], "missing.ll"),
        (["--entry=nothing"], "no entry matches"),
        (["--variant=--buffers=words"], "NAME=FLAGS"),
        (["--variant=a=", "--variant=a=--cse"], "two variants"),
        (["--variant=a=--bufers=words"], "did you mean '--buffers'"),
        (["--variant=a='"], "quotation"),
        (["--emit=msl"], "cannot be given"),
        (["--no-run", "--threads=1"], "describes a run"),
        (["--no-check"], "needs a dispatch"),
        (["--plot=out.txt"], ".png"),
        (["--plot=out.png", "--csv=./out.png"], "same file"),
        (["--csv=nowhere/out.csv"], "cannot write"),
        (["--csv=link"], "also an input"),
        (["--csv=data", "--variant=a=--buffer=0=data"], "also an input"),
    ],
)
def test_bad_input_changes_nothing(words, message):
    source = Path(SAXPY).read_text()
    for name in "copy.ll", "data":
        Path(name).write_text(source)
    Path("link").symlink_to("copy.ll")
    error = tools.run("air-compare", "copy.ll", *words, status=1).stderr
    assert error.startswith("air-compare: error: ") and message in error
    assert {path.name for path in Path().iterdir()} == {"examples", "copy.ll", "data", "link"}
    assert Path("copy.ll").read_text() == Path("data").read_text() == source
