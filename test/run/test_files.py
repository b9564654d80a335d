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


@pytest.mark.parametrize("dtype", [np.complex64, bool, [("a", "<f4"), ("b", "<u2", 2)]])
def test_a_file_saved_in_place_keeps_its_type(dtype):
    size = np.dtype(dtype).itemsize
    np.save("y.npy", np.zeros(16 // size, dtype).reshape(2, -1))
    air_run("--buffer=1=y.npy", "--save=1=y.npy")
    saved = np.load("y.npy")
    assert (saved.dtype, saved.shape) == (np.dtype(dtype), (2, 8 // size))
    assert saved.tobytes() == np.float32([3, 6, 0, 0]).tobytes()


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--texture=t=rgba.png --texture=t=level=1,small.npy --save-texture=t=small.npy", 1),
        ("--texture=t=deep.png --save-texture=t=deep.png", 1),
        ("--texture=t=rgb.png --save-texture=t=rgb.png", 1),
        ("--buffer=t=rgba.png --save=t=rgba.png", 1),
        ("--texture=t=small.npy --save-texture=t=small.npy", 0),
        ("--texture=t=rgba.png --save-texture=t=rgba.png", 0),
    ],
)
def test_a_save_in_place_loses_nothing(flags, status, tmp_path):
    pixels = np.arange(16, dtype=np.uint8).reshape(2, 2, 4)
    np.save("small.npy", pixels[:1, :1])
    for name, samples in {
        "rgba": pixels,
        "rgb": pixels[..., :3],
        "deep": pixels.astype("u2"),
    }.items():
        (tmp_path / f"{name}.png").write_bytes(png(samples, False))
    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.stem != "rgba"}
    assert ("another name" in air_run(*flags.split(), status=status).stderr) == bool(status)
    assert all(path.read_bytes() == content for path, content in before.items())
    np.testing.assert_array_equal(Image.open("rgba.png"), pixels)


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--buffer=0=a.npy.gz", "is compressed"),
        ("--save=1=o.npz", "not as .npz"),
        ("--save=1=o.png", "not as .png"),
        ("--save-texture=t=o.JPG", "not as .jpg"),
    ],
)
def test_other_formats_are_refused(flag, words, tmp_path):
    (tmp_path / "a.npy.gz").write_bytes(zlib.compress(bytes(8), wbits=31))
    assert words in air_run("--texture=t=size=1x1", flag, status=1).stderr
    assert len(list(tmp_path.iterdir())) == 1


STORES_M = air.kernel(
    "store i32 $(load i32, p2 @m), p1 %out", air.buffer("out", 0), constants=[("m", "int")]
)


def run_storing_m(tmp_path, flags, status):
    (tmp_path / "m.ll").write_text(STORES_M)
    tools.air_opt("m.ll", "-o", "m.spv", "--reflect=m.json")
    tools.air_opt("m.ll", "--constant=m=1", "-o", "folded.spv", "--reflect=folded.json")
    job = "--threads=1", "--buffer=0=zeros:4", "--print=0"
    done = tools.run(tools.AIR_RUN, *flags.split(), *job, status=status)
    return done.stderr or done.stdout


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("m.spv --reflection=m.json --guard-bounds", 1, "cannot be honoured"),
        ("m.spv --reflection=m.json --max-iterations=3", 1, "cannot be honoured"),
        ("m.spv --reflection=m.json --guard-division", 1, "no pass"),
        ("m.spv --reflection=m.json --entry=other", 1, "'other'"),
        ("m.spv --reflection=m.json --constant=m=5", 0, "give --specialize"),
        ("m.spv --reflection=m.json --entry=test --specialize=m=5", 0, "0: 5"),
        ("m.spv --reflection=folded.json --specialize=m=5", 1, "not of this module"),
        (
            "m.ll --check --compiled=folded.spv --reflection=folded.json"
            " --constant=m=1 --guard-bounds",
            0,
            "0: 1\nequal",
        ),
        ("m.ll --constant=m=1 --constant=0=2", 1, "given both"),
        ("m.ll --constant=m=1 --constant=0=2 --device=cpu", 1, "given both"),
        ("m.ll --constant=m=1 --specialize=0=2", 1, "given both"),
        ("m.ll --specialize=m=1 --specialize=0=2", 1, "given both"),
        ("m.ll --specialize=zz=2", 0, "no constant 'zz'"),
        ("m.ll --constant=zz=2 --device=cpu", 0, "no constant 'zz'"),
    ],
)
def test_no_flag_is_dropped_in_silence(flags, status, words, tmp_path):
    assert words in run_storing_m(tmp_path, flags, status)


def test_reflection_must_list_the_capabilities():
    tools.air_opt(SAXPY, "--buffers=addresses", "-o", "a.spv", "--reflect=a.json")
    with open("a.json") as own, open("b.json", "w") as other:
        json.dump(json.load(own) | {"capabilities": ["Shader"]}, other)
    done = tools.run(tools.AIR_RUN, "a.spv", "--reflection=b.json", *JOB, status=1)
    assert "has the capability" in done.stderr
