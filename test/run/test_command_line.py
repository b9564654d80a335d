"""air-run's data, files, batches and exit statuses."""

import json

import numpy as np
import pytest
from PIL import Image

from harness import air, tools

SAXPY = tools.ROOT / "examples/saxpy.ll"
JOB = "--threads=2", "--buffer=0=f32:1,2", "--buffer=1=f32:10,20", "--buffer=2=f32:3"


def printed(*flags):
    return tools.run(tools.AIR_RUN, SAXPY, "--device=cpu", *JOB, *flags).stdout


def test_data_forms():
    assert printed("--print=1") == "1: 13 26\n"
    assert printed("--buffer=1=@0", "--print=0") == "0: 4 8\n"
    assert printed("--buffer=1=zeros:8", "--print=1") == "1: 3 6\n"
    assert printed("--buffer=k=i16:-1,u8:1,0x02", "--print=k") == "k: -1 513\n"
    assert printed("--buffer=k=bf16:1.5", "--type=k=u16", "--print=k") == "k: 16320\n"
    drawn = printed("--buffer=k=random:i8:200:7:-2:1", "--print=k").split()[1:]
    assert len(drawn) == 200 and set(drawn) == {"-2", "-1", "0", "1"}


def test_files_are_told_by_content(tmp_path):
    with (source := tmp_path / "with space.dat").open("wb") as file:
        np.save(file, np.float32([[5], [6]]))
    pixels = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    saves = (
        f"--save=1={tmp_path}/y.npy",
        f"--save=1={tmp_path}/y.bin",
        f"--save-texture=t={tmp_path}/out.png",
    )
    printed(f"--buffer=1={source}", f"--texture=t={tmp_path}/in.png", *saves)
    assert np.load(tmp_path / "y.npy").tolist() == [[8], [12]]
    assert np.fromfile(tmp_path / "y.bin", np.float32).tolist() == [8, 12]
    np.testing.assert_array_equal(Image.open(tmp_path / "out.png"), pixels)


def test_npy_records_are_their_bytes(tmp_path):
    np.save(tmp_path / "record.npy", np.array([(1, 2)], [("count", "<u2"), ("flag", "u1")]))
    assert printed(f"--buffer=k={tmp_path}/record.npy", "--print=k") == "k: 1 0 2\n"


def test_spirv_with_its_reflection(tmp_path):
    code, reflection = tmp_path / "a.spv", tmp_path / "a.json"
    tools.air_opt(SAXPY, "-o", code, f"--reflect={reflection}")
    command = tools.AIR_RUN, code, f"--reflection={reflection}", *JOB, "--print=1", "--time=3"
    reply = json.loads(tools.run(*command, "--json").stdout)
    assert reply["printed"] == "1: 13 26\n" and len(reply["times_ms"]) == 3
    code.write_bytes(code.read_bytes()[:-4])
    assert "invalid SPIR-V" in tools.run(*command, status=1).stderr


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--buffer=0=u8:256", "not a value of type u8"),
        ("--buffer=0=zeros:99999999999", "4 GiB"),
        ("--buffer=0=no-such-file", "cannot read"),
        ("--buffer=0=@9", "no buffer 9"),
        ("--buffer-offset=0=9", "outside buffer 0"),
        ("--embed=0:4=buffer:1", "outside buffer 0"),
        ("--group-size=64,64", "1024"),
        ("--groups=1", "not both"),
        ("--texture=0=shape=cube,size=4x4", "cannot have the size"),
        ("--texture=0=size=2x2,u8:1", "needs 16 bytes"),
        ("--sampler=0=filter=cubic", "nearest, linear"),
        ("--save=9=never", "no buffer 9"),
    ],
)
def test_bad_flag_is_one_line_and_saves_nothing(flag, words, tmp_path):
    done = tools.run(
        tools.AIR_RUN, SAXPY, "--device=cpu", *JOB, flag, f"--save=1={tmp_path}/y", status=1
    )
    assert words in done.stderr and done.stderr.count("\n") == 1
    assert not any(tmp_path.iterdir())


def test_batch_tells_the_outcomes_apart(tmp_path):
    def kernel(name, body, prelude=""):
        (path := tmp_path / name).write_text(
            air.kernel(body, air.buffer("out", 0), air.THREAD, prelude=prelude)
        )
        return path

    def against_seven(name, body, prelude=""):
        return f"{kernel(name, body, prelude)} --compiled={seven}"

    seven = kernel("seven", "store i32 7, p1 %out[i32, %id]")
    shared = "@shared = internal addrspace(3) global i32 undef"
    load_shared = "store i32 $(load i32, p3 @shared), p1 %out[i32, %id]"
    count = "call i32 @air.atomic.local.add.u.i32(p3 @shared, i32 1, i32 0, i32 1, i1 true)"
    barrier = "call void @air.wg.barrier(i32 2, i32 1)"
    jobs = [
        (f"{seven} --threads=3", "fault", "thread (2, 0, 0)"),
        (f"{seven}", "equal", ""),
        (f"{kernel('idle', '')}", "unwritten", ""),
        (
            f"{kernel('ray', 'call void @air.set_primitive_count_mesh(p7 null, i32 1)')}",
            "refused",
            "mesh",
        ),
        (f"{seven} --no-such-flag", "error", "no-such-flag"),
        (
            against_seven("eight", "store i32 8, p1 %out[i32, %id]"),
            "different",
            "reference 8, device 7",
        ),
        (against_seven("race", "store i32 %id, p1 %out"), "undetermined", "data race"),
        (against_seven("unset", load_shared, shared), "undetermined", "uninitialized"),
        (
            against_seven(
                "order",
                f"store i32 0, p3 @shared\n{barrier}\nstore i32 $({count}), p1 %out[i32, %id]",
                shared,
            ),
            "undetermined",
            "order",
        ),
        (
            against_seven("ordered", f"store i32 5, p3 @shared\n{barrier}\n{load_shared}", shared),
            "different",
            "reference 5",
        ),
    ]
    common = "--batch=-", "--check", "--threads=2", "--group-size=2", "--buffer=0=zeros:8"
    lines = "".join(f"{line}\r\n" for line, _, _ in jobs)
    replies = tools.run(tools.AIR_RUN, *common, stdin=lines, status=3).stdout.splitlines()
    for (line, status, words), reply in zip(jobs, map(json.loads, replies), strict=True):
        assert reply["status"] == status and words in reply.get("message", ""), (line, reply)
