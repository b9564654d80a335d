"""The lit suite, as one test."""

from harness import tools


def test_lit(monkeypatch):
    monkeypatch.setenv("AIR_BUILD_DIR", str(tools.BUILD))
    done = tools.run(tools.LLVM_BIN / "lit", "-sv", tools.ROOT / "test/lit", status=None)
    assert done.returncode == 0, done.stdout + done.stderr
