"""The manual is current, its links lead somewhere, and its first commands work."""

import re
import shlex

import pytest

from harness import corpus, generated_docs, tools

DOCS = tools.ROOT / "docs"


def test_generated_pages_are_current():
    for page, content in generated_docs.pages().items():
        assert (DOCS / page).read_text() == content, "run scripts/docs"


def test_links_lead_somewhere():
    for page in [tools.ROOT / "README.md", *DOCS.glob("*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.parametrize("page", ["README.md", "docs/air-opt.md", "docs/apps.md"])
def test_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(tools.ROOT / "examples")
    (tmp_path / "lib.metallib").symlink_to(corpus.library("metal/compute"))
    blocks = re.findall(r"```sh\n(.*?)```", (tools.ROOT / page).read_text(), re.S)
    commands = re.findall(r"^air-(?:opt|run) .*", "".join(blocks), re.M)
    assert len(commands) >= 5
    for command in commands:
        tool, *arguments = shlex.split(command, comments=True)
        tools.run(tools.BUILD / "bin" / tool, *arguments)
    assert (tmp_path / "out/index.json").exists()
