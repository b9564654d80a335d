"""No run loses a file, and a batch's folder says only what is true."""

import json
import os
import shutil

import pytest

from harness import air, tools
from robustness import caps, containers

OUT = air.buffer("out", 0)


def storing(**values):
    """A module with a kernel for each name; None is one that is refused."""
    bodies = {
        name: "call void @air.unheard_of()" if value is None else f"store i32 {value}, p1 %out"
        for name, value in values.items()
    }
    return air.module(*(air.entry("kernel", name, body, [OUT]) for name, body in bodies.items()))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def rows(folder):
    return {row["name"]: row for row in json.loads((folder / "index.json").read_text())["entries"]}


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.ll").write_text(storing(one=1))
    return tmp_path


@pytest.mark.parametrize(
    "flags",
    [
        "-o ./one.ll",
        "-o hard",
        "-o soft",
        "-o a.spv --reflect=one.ll",
        "--list -o one.ll",
        "@outer -o inner",
        "--link-library=other.ll -o other.ll",
        "--mlir-pass-pipeline-crash-reproducer=one.ll",
        "-o a.spv --reflect=./a.spv",
        "-o a.spv --reflect=dangling",
    ],
)
def test_output_replaces_no_input_or_output(flags, here):
    os.link("one.ll", "hard")
    os.symlink("one.ll", "soft")
    os.symlink("a.spv", "dangling")
    shutil.copy("one.ll", "other.ll")
    (here / "outer").write_text("@inner")
    (here / "inner").write_text("--emit=spirv")
    before = contents(here)
    message = tools.refusal("one.ll", *flags.split())
    assert "would replace the input" in message or "are the same file" in message
    assert contents(here) == before


def test_standard_input_is_an_input(here):
    tools.run("sh", "-c", f"'{tools.AIR_OPT}' -o one.ll < one.ll", status=1)
    assert (here / "one.ll").read_text() == storing(one=1)


@pytest.mark.parametrize("name", ["one.spv", "one.json", "index.json"])
def test_batch_keeps_its_inputs(name, here):
    os.rename("one.ll", name)
    assert "would replace the input" in tools.refusal(name, "--out-dir=new/..")
    assert contents(here) == {name: storing(one=1).encode()}


def test_batch_keeps_another_programs_index(here):
    (here / "index.json").write_text('{"pages": []}')
    assert "not air-opt's" in tools.refusal("one.ll", "--out-dir=.")
    assert sorted(contents(here)) == ["index.json", "one.ll"]


def test_rerun_removes_only_its_own_files_of_refused_entries(here):
    library, out = here / "library.ll", here / "out"
    library.write_text(storing(stays=1, breaks=2, edited=3, dropped=4))
    tools.air_opt(library, "--out-dir=out")
    (out / "edited.spv").write_text("the user's")
    library.write_text(storing(stays=1, breaks=None, edited=None))
    message = tools.refusal(library, "--out-dir=out")
    left = "dropped.json", "dropped.spv", "edited.spv"
    assert sorted(contents(out)) == [*left, "index.json", "stays.json", "stays.spv"]
    assert all(name in message for name in left)


def test_unfinished_rerun_leaves_no_index(here):
    (here / "many.ll").write_text(storing(**{f"k{n}": n for n in range(60)}))
    tools.air_opt("one.ll", "--out-dir=out")
    caps.refusal("many.ll", "--out-dir=out", limits=("--fsize=4000",))
    assert (here / "out/k0.spv").exists() and not (here / "out/index.json").exists()


def test_bad_inputs_do_not_stop_a_batch(here):
    (here / "cut.ll").write_text(storing(cut=1))
    tools.air_opt("cut.ll", "one.ll", "--out-dir=out")
    (here / "cut.ll").write_text(storing(cut=1)[:-30])
    (here / "crash.air").write_bytes(containers.crashing_module())
    tools.refusal("cut.ll", "missing.ll", "crash.air", "one.ll", "--out-dir=out")
    assert sorted(contents(here / "out")) == ["index.json", "one.json", "one.spv"]
    refused = {row["input"] for row in rows(here / "out").values() if "reason" in row}
    assert refused == {"cut.ll", "missing.ll", "crash.air"}


@pytest.mark.parametrize(
    "fault",
    [
        "%a = add i32 %b, 1\n%b = add i32 0, 1",
        "store ptr blockaddress(@helper, %next), p1 %out\nbr label %next\nnext:",
    ],
    ids=["invalid", "block address"],
)
def test_bad_function_fails_only_its_callers(fault, here):
    helper = f"define void @helper(p1 %out) {{\n{fault}\nret void\n}}"
    calls = air.entry("kernel", "calls", "call void @helper(p1 %out)", [OUT])
    apart = air.entry("kernel", "apart", "store i32 1, p1 %out", [OUT])
    tools.refusal("--out-dir=out", stdin=air.module(helper, calls, apart))
    index = rows(here / "out")
    assert "reason" in index["calls"] and "file" in index["apart"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("kind", ["llvm", "mlir"])
def test_text_as_windows_saves_it(kind, encoding, here):
    text = storing(one=1) if kind == "llvm" else tools.air_opt("one.ll")
    mark = "" if encoding == "utf-8-sig" else "\ufeff"
    (here / "saved").write_bytes((mark + text.replace("\n", "\r\n")).encode(encoding))
    assert tools.air_opt("saved") == tools.air_opt("one.ll")


def test_deep_loops_are_refused_in_little_memory(here):
    """No function is past the limit until it is inlined."""
    depth, functions = 150, 150
    parts = []
    for number in range(functions):
        inside = f"call void @f{number + 1}(p1 %out)" if number + 1 < functions else ""
        heads = "".join(f"br label %h{n}\nh{n}:\n" for n in range(depth))
        tails = "".join(
            f"br i1 $(load volatile i1, p1 %out), label %h{n}, label %t{n}\nt{n}:\n"
            for n in reversed(range(depth))
        )
        parts.append(f"define void @f{number}(p1 %out) {{\n{heads}{inside}\n{tails}ret void\n}}")
    (here / "deep.ll").write_text(
        air.kernel("call void @f0(p1 %out)", OUT, prelude="\n".join(parts))
    )
    message = caps.refusal("deep.ll", "-o", "deep.spv", limits=("--as=1500000000",))
    assert "loops are nested deeper than the limit" in message


@pytest.mark.parametrize("between", ["no hashes", "one entry"])
def test_rerun_knows_the_files_of_every_earlier_run(between, here):
    (here / "two.ll").write_text(storing(a=1, b=2, edited=3))
    tools.air_opt("two.ll", "--out-dir=out")
    if between == "one entry":
        tools.air_opt("two.ll", "--out-dir=out", "--entry=a")
    else:
        keys = "name", "file", "reflection"
        entries = [{key: row[key] for key in keys} for row in rows(here / "out").values()]
        (here / "out/index.json").write_text(json.dumps({"version": 1, "entries": entries}))
    (edited := here / "out/edited.spv").write_text("the user's")
    os.utime(edited, (0, edited.stat().st_mtime + 1))
    (here / "two.ll").write_text(storing(a=1, b=None, edited=None))
    tools.refusal("two.ll", "--out-dir=out")
    assert sorted(contents(here / "out")) == ["a.json", "a.spv", "edited.spv", "index.json"]


@pytest.mark.parametrize("others", [[], ["other.ll"]])
def test_damaged_input_takes_its_files_away(others, here):
    (here / "other.ll").write_text(storing(other=1))
    tools.air_opt("one.ll", "--out-dir=out")
    tools.refusal("mistyped.ll", "--out-dir=out")
    assert (here / "out/one.spv").exists()
    (here / "one.ll").write_text(storing(one=1)[:-30])
    tools.refusal("one.ll", *others, "--out-dir=out")
    assert not list(here.glob("out/one.*")) and "reason" in rows(here / "out")["one"]
