"""The installed CMake package, through the plugin examples."""

import re
import shlex

import pytest

from harness import air, tools


@pytest.fixture(scope="module")
def plugins(prefix, tmp_path_factory):
    """The folder in which the examples are built."""
    folder = tmp_path_factory.mktemp("plugins")
    compilers = [
        f"-DCMAKE_{name}_COMPILER={tools.LLVM_BIN / program}"
        for name, program in (("C", "clang"), ("CXX", "clang++"))
    ]
    places = "-S", tools.ROOT / "examples/plugin", "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}"
    tools.run("cmake", "-GNinja", *places, *compilers)
    tools.run("cmake", "--build", folder)
    return folder


def test_plugin_adds_a_pass(prefix, plugins, tmp_path):
    (kernel := tmp_path / "double.ll").write_text(
        air.map_kernel("float", "fmul float %a, 2.0", "float")
    )
    load = prefix / "bin/air-opt", kernel, f"--load-pass-plugin={plugins}/libDoubleByAdding.so"
    changed = tools.run(*load, "--pass-pipeline=builtin.module(double-by-adding)").stdout
    assert "arith.addf" in changed and "arith.mulf" not in changed

    reported = "--double-by-adding", "--mlir-pass-statistics", "--remarks-filter=double.*"
    report = tools.run(*load, *reported).stderr
    assert "(S) 1 doublings" in report and "arith.mulf: became an addition" in report

    (compiled := tmp_path / "double.mlir").write_text(changed)
    job = "--threads=2", "--buffer=0=f32:1.5,-4", "--buffer=1=f32:0,0", "--print=1"
    checked = tools.run(prefix / "bin/air-run", kernel, "--check", f"--compiled={compiled}", *job)
    assert checked.stdout.startswith("1: 3 -8\nequal")


def test_plugin_replaces_a_pattern_as_the_manual_shows(prefix, plugins, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=":")
    (tmp_path / "examples").symlink_to(tools.ROOT / "examples")
    (tmp_path / "build-plugin").symlink_to(plugins)
    manual = (tools.ROOT / "docs/writing-a-pass.md").read_text().replace("\\\n", "")
    shown = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)+)", manual, re.M)
    assert len(shown) == 3
    for command, output in shown:
        printed = tools.run(*shlex.split(command)).stdout
        for line in output.splitlines():
            assert line.removesuffix("...") in printed, command
        assert ("spirv.Select" in printed) == ("spirv.Select" in output)


def test_a_plugins_pattern_is_counted(prefix, plugins):
    flags = "--lower-air", f"--load-pass-plugin={plugins}/libDivideByMaximum.so"
    divide = tools.ROOT / "examples/divide.ll"
    report = tools.run(prefix / "bin/air-opt", divide, *flags, "--mlir-pass-statistics").stderr
    assert "(S) 1 divide-by-maximum" in report


def test_the_language_server_is_installed(prefix):
    assert "LSP" in tools.run(prefix / "bin/air-lsp-server", "--help").stdout
