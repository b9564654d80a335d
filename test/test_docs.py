"""The manual is current, its links lead somewhere, and its first commands work."""

import re
import shlex

import pytest

from harness import corpus, generated_docs, tools

DOCS = tools.ROOT / "docs"


def test_generated_pages_are_current():
    for page, content in generated_docs.pages().items():
        assert (DOCS / page).read_text() == content, "run scripts/docs"


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    for page in [tools.ROOT / "README.md", tools.ROOT / "CHANGELOG.md", *DOCS.glob("*.md")]:
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            assert not anchor or anchor in anchors(linked), f"{page.name}: {target}#{anchor}"


def test_flags_exist():
    """Those that a page names are in some tool's help, or are another program's."""
    programs = "air-opt", "air-run", "air-compare", "air-bisect", "air-reduce"
    known = "".join(tools.run(tools.BUILD / "bin" / name, "--help").stdout for name in programs)
    known += tools.air_opt("--help-hidden") + "--allow-unregistered-dialect"  # mlir-opt's
    pages = set(DOCS.glob("*.md")) - {DOCS / "testing.md", DOCS / "performance.md"}
    named = {
        flag
        for page in pages
        for flag in re.findall(r"`(--[a-z][\w-]+\w)\b(?!-)", page.read_text())
    }
    assert {flag for flag in named if not re.search(rf"{flag}\b", known)} == set()


@pytest.mark.parametrize("page", ["README.md", "docs/air-opt.md", "docs/apps.md", "docs/webgpu.md"])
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
