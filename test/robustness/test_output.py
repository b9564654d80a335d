"""Names from an input stay text, and an output is whole or absent."""

import json
import re
import signal
import subprocess
import time

import pytest

from harness import corpus, tools
from robustness import caps, containers

NAMES = [
    *("../x", "/x", ".", "..", "a/b", "a_b", "a\\b", "-o", "index", "nul", "sum", "Sum", "SUM"),
    *('say "hi"', "two\nlines", "*/ }", "kernel", "float4", "main", "1st", "ü", "\udcff"),
    *("n" * 500, "n" * 499 + "m"),
]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    path = tmp_path_factory.mktemp("hostile") / "names.metallib"
    path.write_bytes(containers.metallib({name: containers.kernel(name, name) for name in NAMES}))
    return path


@pytest.mark.parametrize(("emit", "suffix"), [("spirv", ".spv"), ("msl", ".metal")])
def test_hostile_names(hostile, tmp_path, emit, suffix):
    out = tmp_path / "deep/out"
    tools.air_opt(hostile, f"--out-dir={out}", f"--emit={emit}")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {out}
    assert len({path.name.lower() for path in files}) == 2 * len(NAMES) + 1
    json.loads((out / "index.json").read_text())

    names = []
    for code in out.glob(f"*{suffix}"):
        reflection = json.loads(code.with_suffix(".json").read_text())
        names.append(reflection["name"])
        assert reflection["resources"][0]["name"] == reflection["name"]
        if emit == "msl":
            signature = (
                r"^kernel void ([A-Za-z_]\w*)\(\s*device [\w ]+[*&] *([A-Za-z_]\w*) \[\[buffer"
            )
            identifiers = re.search(signature, code.read_text(), re.MULTILINE | re.ASCII).groups()
            assert identifiers[0] == reflection["entry_point"] or "[[host_name(" in code.read_text()
            assert not {"kernel", "float4", "main"} & set(identifiers)
    assert sorted(names) == sorted(name.replace("\udcff", "\ufffd") for name in NAMES)


@pytest.mark.parametrize("name", ["two words", "100%", "a%20b", "{0}", "ü"])
def test_any_folder_is_written_to(tmp_path, name):
    folder = tmp_path / name
    tools.air_opt(tools.ROOT / "examples/saxpy.ll", f"--out-dir={folder}")
    tools.air_opt(tools.ROOT / "examples/saxpy.ll", "-o", folder / "alone.spv")
    assert (folder / "alone.spv").read_bytes() == (folder / "saxpy.spv").read_bytes()


def test_full_disk_keeps_the_old_files(tmp_path):
    code, reflection = tmp_path / "out.spv", tmp_path / "out.json"
    code.write_text("old")
    job = tools.ROOT / "examples/saxpy.ll", "-o", code, f"--reflect={reflection}"
    assert "out." in caps.refusal(*job, limits=("--fsize=300",))
    assert list(tmp_path.iterdir()) == [code] and code.read_text() == "old"


def test_full_device_is_an_error():
    command = f"'{tools.AIR_OPT}' '{tools.ROOT}/examples/saxpy.ll' >/dev/full"
    assert "No space left" in tools.run("sh", "-c", command, status=1).stderr


def check_whole(folder):
    for path in folder.iterdir():
        if path.suffix == ".spv":
            assert path.read_bytes().endswith(b"\x38\0\1\0"), "the last word is OpFunctionEnd"
        else:
            assert path.suffix == ".json" and json.loads(path.read_text())


def test_full_disk_in_a_batch(tmp_path):
    caps.refusal(corpus.library("ministark"), f"--out-dir={tmp_path}", limits=("--fsize=6000",))
    assert any(tmp_path.glob("*.spv"))
    check_whole(tmp_path)


def heed_interrupts():
    """A shell's background jobs ignore them, and so would their children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_batch(tmp_path, number):
    command = [tools.AIR_OPT, corpus.library("mlx"), f"--out-dir={tmp_path}", "-j2"]
    # The pipe stays open until the last worker has gone too.
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed_interrupts) as process:
        while len(list(tmp_path.iterdir())) < 20 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        process.communicate()
    assert process.returncode == -number
    check_whole(tmp_path)
