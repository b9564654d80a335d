"""The checks themselves: air-run finds mistakes, and the reference reports faults."""

import numpy as np
import pytest

from harness import corpus, tools
from harness.air import THREAD, buffer, kernel
from harness.arrays import random


@pytest.mark.parametrize(
    ("entry", "dtype", "right", "wrong"),
    [
        ("vv_Maximumint32", np.int32, "spirv.GL.SMax", "spirv.GL.UMax"),
        ("vv_RightShiftint16", np.int16, "spirv.ShiftRightArithmetic", "spirv.ShiftRightLogical"),
        ("vv_Addfloat32", np.float32, "spirv.FAdd", "spirv.FSub"),
    ],
)
def test_a_mistake_planted_in_the_lowering_is_found(
    entry, dtype, right, wrong, vulkan, rng, tmp_path
):
    library, compiled = corpus.library("mlx"), tmp_path / "lowered.mlir"
    lowered = tools.air_opt(library, f"--entry={entry}", "--lower-air")
    assert right in lowered
    job = {"entry": entry, "threads": 64, "group": 64}
    job["buffers"] = [*random(rng, dtype, (3, 64)), np.uint32(64)]
    for text, status in ((lowered, "equal"), (lowered.replace(right, wrong), "different")):
        compiled.write_text(text)
        vulkan.run(library, "--check", f"--compiled={compiled}", expect=status, **job)


def test_out_of_bounds_access_names_its_thread_and_instruction(cpu):
    source = kernel("store i32 1234, p1 %out[i32, %id]", buffer("out", 0), THREAD)
    message = cpu.run(source, threads=38, group=8, buffers=["zeros:148"], expect="fault").message
    assert "37" in message
    assert "store i32 1234" in message


def test_runaway_loop_is_reported(cpu):
    body = "br label %spin\n spin:\n br i1 $(icmp eq i32 %id, 5), label %spin, label %done\n done:"
    message = cpu.run(
        kernel(body, THREAD), "--max-steps=9999", threads=8, group=8, expect="fault"
    ).message
    assert "5" in message
