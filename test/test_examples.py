"""The examples and the benchmark for researchers do what the documents say."""

import re
import shlex
import sys

import numpy as np
from PIL import Image

from harness import tools


def test_julia_draws_the_readme_picture(tmp_path, monkeypatch):
    source = tools.ROOT / "examples/julia.ll"
    command = re.search(r"air-run examples/julia.ll(.*)\\\n;(.*)", source.read_text())
    monkeypatch.chdir(tmp_path)
    tools.run(tools.AIR_RUN, source, *shlex.split(command[1] + command[2]))
    drawn, shown = (
        np.int16(Image.open(folder / "julia.png")) for folder in (tmp_path, tools.ROOT / "docs")
    )
    # The set's edge is chaotic, so drivers differ on some of its pixels.
    assert (np.abs(drawn - shown).max(-1) <= 2).mean() > 0.9


def test_strategies_are_compared(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{tools.ROOT}:{tools.ROOT / 'test'}")
    plot = tmp_path / "plot.png"
    compare = sys.executable, "-m", "bench.compare", tools.ROOT / "examples/saxpy.ll"
    assert tools.run(*compare, f"--plot={plot}").stdout.count("| equal |") == 18
    assert Image.open(plot).width > 500
