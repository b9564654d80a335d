"""The files that air-run reads and writes: each is read rightly or refused, and none is lost."""

import json
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image

from harness import air, tools

SAXPY = tools.ROOT / "examples/saxpy.ll"
JOB = "--threads=2", "--buffer=0=f32:1,2", "--buffer=1=f32:10,20", "--buffer=2=f32:3"
#: The first column and row of each pass of an interlaced PNG, and its steps.
PASSES = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
]
PASSES += [(0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def air_run(*flags, status=0):
    return tools.run(tools.AIR_RUN, SAXPY, "--device=cpu", *JOB, *flags, status=status)


def png(pixels, interlaced):
    """A file that says its samples are linear. Pillow writes neither 16-bit colour nor passes."""
    height, width, channels = pixels.shape
    kind = 8 * pixels.itemsize, (0, 4, 2, 6)[channels - 1], 0, 0, interlaced
    stored = pixels.astype(pixels.dtype.newbyteorder(">"))
    passes = PASSES if interlaced else [(0, 0, 1, 1)]
    rows = (b"\0" + row.tobytes() for x, y, dx, dy in passes for row in stored[y::dy, x::dx])
    chunks = [
        b"IHDR" + struct.pack(">II5B", width, height, *kind),
        b"gAMA" + struct.pack(">I", 100_000),
        b"IDAT" + zlib.compress(b"".join(rows)),
        b"IEND",
    ]
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("interlaced", [False, True])
def test_a_png_gives_its_samples(dtype, channels, interlaced, rng, tmp_path):
    largest = np.iinfo(dtype).max
    pixels = rng.integers(0, largest, (9, 11, channels), dtype)
    (tmp_path / "in.png").write_bytes(png(pixels, interlaced))
    air_run("--texture=t=in.png", "--save-texture=t=out.NPY")
    padded = np.dstack([pixels, np.full((9, 11), largest, dtype)])
    order = [[0, 0, 0, 1], [0, 0, 0, 1], [0, 1, 2, 3], [0, 1, 2, 3]][channels - 1]
    np.testing.assert_array_equal(np.load("out.NPY"), padded[..., order], strict=True)


def test_a_palette_with_transparency_and_a_damaged_png(tmp_path):
    image = Image.fromarray(np.uint8([[0, 1, 1]]))
    image.putpalette([1, 2, 3, 4, 5, 6])
    image.save("in.png", transparency=0)
    air_run("--texture=t=in.png", "--save-texture=t=OUT.PNG")
    assert np.array(Image.open("OUT.PNG")).tolist() == [[[1, 2, 3, 0], *[[4, 5, 6, 255]] * 2]]
    (tmp_path / "cut.png").write_bytes((tmp_path / "in.png").read_bytes()[:-20])
    assert "bad PNG" in air_run("--texture=t=cut.png", status=1).stderr


@pytest.mark.parametrize(
    ("array", "format"),
    [
        (np.zeros((2, 2, 4), np.uint8), "r32f"),
        (np.zeros((2, 2, 4), np.uint8), "rg16"),
        (np.zeros((2, 2), np.float32), "rgba8"),
        (np.zeros((2, 2), np.float32), "rg16f"),
    ],
)
def test_a_format_does_not_reinterpret_an_array(array, format):
    np.save("in.npy", array)
    assert "the data holds" in air_run(f"--texture=t=format={format},in.npy", status=1).stderr


def test_records_may_nest_and_have_any_names():
    inner = np.dtype([("shape", "u1"), (("a title", "it's \"]"), "<u2", (2,))], align=True)
    records = np.frombuffer(bytes(range(14)), [("fortran_order", "u1"), ("descr", inner)])
    np.save("in.npy", records)
    assert air_run("--buffer=k=in.npy", "--print=k").stdout.split()[1:] == [*map(str, range(14))]


@pytest.mark.parametrize(
    ("dtype", "cut", "words"),
    [
        ([("a", "u1"), ("b", [("c", ">u2")])], 0, "little-endian"),
        ([("a", "f8")], 0, "type that Metal has"),
        ([("a", "O")], 0, "type that Metal has"),
        ([("a", "u2", 3)], 1, "needs 12 bytes"),
        ("V2", 1, "needs 4 bytes"),
    ],
)
def test_records_are_checked_as_plain_arrays_are(dtype, cut, words, tmp_path):
    np.save(path := tmp_path / "in.npy", np.zeros(2, dtype))
    path.write_bytes(path.read_bytes()[: -cut or None])
    assert words in air_run("--buffer=k=in.npy", status=1).stderr


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_of_arrays_is_refused(save):
    save("in.npz", x=np.zeros(2))
    assert ".npz archive" in air_run("--buffer=0=in.npz", status=1).stderr


@pytest.mark.parametrize(
    "flags",
    [
        "--save=1=./shader.ll",
        "--save=1=link",
        "--compiled=data --save=1=data",
        "--reflection=data --save=1=data",
        "--buffer=0=data --save=1=data",
        "--buffer=0=data --texture=0=size=1x1 --save-texture=0=data",
        "--texture=1=size=2x1,data --save=1=data",
        "--save=0=new --save=1=./new",
    ],
)
def test_a_save_replaces_no_other_file(flags, tmp_path):
    shutil.copy(SAXPY, "shader.ll")
    (tmp_path / "link").symlink_to("shader.ll")
    np.float32([1, 2]).tofile("data")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = tools.run(tools.AIR_RUN, "shader.ll", "--device=cpu", *JOB, *flags.split(), status=1)
    assert "would replace the input" in done.stderr or "the same file" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_buffer_may_be_saved_over_its_own_data():
    np.save("y.npy", np.float32([10, 20]))
    air_run("--buffer=1=y.npy", "--save=1=./y.npy")
    assert np.load("y.npy").tolist() == [13, 26]


def batch(tmp_path, data, status):
    (tmp_path / "jobs").write_bytes(data)
    return [json.loads(line) for line in air_run("--batch=jobs", status=status).stdout.splitlines()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_batch_lines_are_quoted_as_in_a_shell(encoding, tmp_path):
    text = "--save=1='a\\b c'\r\n\r\n" + r"""--save=1="é\"\x"\ 'y'""" + "\n--save=1=it's --check"
    replies = batch(tmp_path, text.encode(encoding), status=1)
    assert [(each["line"], each["status"]) for each in replies] == [
        (1, "ok"),
        (3, "ok"),
        (4, "error"),
    ]
    assert {path.name for path in tmp_path.iterdir()} == {"jobs", "a\\b c", 'é"\\x y'}


def test_a_batch_is_not_lost_or_passed_over(tmp_path):
    assert "would replace" in batch(tmp_path, b"--save=1=jobs", status=1)[0]["message"]
    assert "cannot read" in air_run("--batch=.", status=1).stderr


@pytest.mark.parametrize("flag", ["--print=1", "--json", "--batch=-"])
def test_a_full_output_device_is_a_plain_error(flag):
    with open("/dev/full", "w") as full:
        command = [tools.AIR_RUN, SAXPY, "--device=cpu", *JOB, flag]
        done = subprocess.run(command, input=b"--print=1", stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"No space" in done.stderr and b"internal" not in done.stderr


def test_reflection_must_describe_the_module(tmp_path):
    def status_with(text, encoding="utf-8"):
        (tmp_path / "given.json").write_text(text, encoding)
        command = tools.AIR_RUN, "a.spv", "--reflection=given.json", *JOB, "--json"
        reply = json.loads(tools.run(*command, status=None).stdout)
        return reply.get("message", reply["status"])

    tools.air_opt(SAXPY, "-o", "a.spv", "--reflect=a.json")
    other = air.kernel("store i32 1, p1 %out[i32, %id]", air.buffer("out", 0), air.THREAD)
    tools.air_opt("-", "-o", "b.spv", "--reflect=b.json", stdin=other)
    own = (tmp_path / "a.json").read_text()
    assert status_with(own, "utf-8-sig") == status_with(own, "utf-16") == "ok"
    for text in (
        (tmp_path / "b.json").read_text(),
        own.replace("storage_buffer", "uniform_buffer"),
        own.replace('"main"', '"other"'),
        json.dumps(json.loads(own) | {"push_constants": []}),
    ):
        assert "reflection is not of this module" in status_with(text)


def test_a_pass_plugin_is_loaded():
    assert "Could not load library" in air_run("--load-pass-plugin=missing.so", status=1).stderr
