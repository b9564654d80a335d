"""The installed CMake package, through the pass plugin example."""

from harness import air, tools


def test_plugin_builds_and_runs(prefix, tmp_path):
    compilers = [
        f"-DCMAKE_{name}_COMPILER={tools.LLVM_BIN / program}"
        for name, program in (("C", "clang"), ("CXX", "clang++"))
    ]
    source = tools.ROOT / "examples/plugin"
    tools.run(
        "cmake",
        "-GNinja",
        "-S",
        source,
        "-B",
        tmp_path,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *compilers,
    )
    tools.run("cmake", "--build", tmp_path)

    (kernel := tmp_path / "double.ll").write_text(
        air.map_kernel("float", "fmul float %a, 2.0", "float")
    )
    load = prefix / "bin/air-opt", kernel, f"--load-pass-plugin={tmp_path}/libDoubleByAdding.so"
    changed = tools.run(*load, "--pass-pipeline=builtin.module(double-by-adding)").stdout
    assert "arith.addf" in changed and "arith.mulf" not in changed

    (compiled := tmp_path / "double.mlir").write_text(changed)
    job = "--threads=2", "--buffer=0=f32:1.5,-4", "--buffer=1=f32:0,0", "--print=1"
    checked = tools.run(prefix / "bin/air-run", kernel, "--check", f"--compiled={compiled}", *job)
    assert checked.stdout.startswith("1: 3 -8\nequal")
