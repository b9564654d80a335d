"""docs/workbench.md does what it shows."""

import re
import sys
from pathlib import Path

from harness import corpus, tools

PAGE = (tools.ROOT / "docs/workbench.md").read_text().replace("\\\n", "")


def as_pattern(line):
    """Figures vary, and `...` stands for any text."""
    pieces = (re.escape(" ".join(piece.split())) for piece in line.split("..."))
    return re.sub(r"\d+(\\\.\d+)?", r"[\\d.e-]+", ".*".join(pieces)).replace(r"\ ", " *")


def test_commands_print_what_is_shown(monkeypatch):
    Path("mlx.metallib").symlink_to(corpus.library("mlx"))
    shown = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", PAGE, re.M)
    assert len(shown) > 15
    for command, output in shown:
        done = tools.run("bash", "-c", command, status=int(output.startswith("FAIL")))
        # What fusion finds, and how it says so, has tests of its own.
        for line in filter(lambda line: "fuse-wide" not in line, output.splitlines()):
            assert re.search(as_pattern(line), done.stdout + done.stderr), (command, line)
    for made in "study.csv", "study.png", "before.mlir", "out/index.json":
        assert Path(made).stat().st_size

    monkeypatch.setenv("PYTHONPATH", str(tools.BUILD / "python"))
    (script,) = re.findall(r"```python\n(.*?)```", PAGE, re.S)
    assert "passed" in tools.run(sys.executable, "-c", script).stdout


def test_the_page_fetches_the_library_that_is_tested():
    archive, _ = corpus.PACKAGES["mlx"]
    _, version, *_, platform = archive.removesuffix(".whl").split("-")
    assert f"--platform {platform} mlx-metal=={version}\n" in PAGE
