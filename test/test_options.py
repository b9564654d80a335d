"""An option takes effect, gets a warning, or is an error."""

import re

import numpy as np
import pytest

from harness import air, glsl, tools

SAXPY, JULIA = (tools.ROOT / "examples" / name for name in ("saxpy.ll", "julia.ll"))


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    made = {"imported": ["--emit=mlir"], "lowered": ["--lower-air"], "spirv": ["--emit=spirv"]}
    for name, flags in made.items():
        tools.air_opt(SAXPY, *flags, "-o", folder / name)
    attribute = air.value("a", "float", "air.stage_in", "air.location_index", 0, 1)
    image = air.texture("t", 0, access="write")
    write = "call void @air.write_texture_2d.v4f32(p1 %t, <2 x i32> zeroinitializer, "
    write += "<4 x float> zeroinitializer, i32 0, i32 2)"
    (folder / "bound.ll").write_text(air.kernel("", attribute))
    (folder / "image.ll").write_text(air.kernel(write, image, air.sampler("s", 0)))
    return {name: [folder / name] for name in made} | {
        "kernel": [SAXPY],
        "bound": [folder / "bound.ll"],
        "image": [folder / "image.ll"],
        "vertex": [JULIA, "--entry=screen"],
        "fragment": [JULIA, "--entry=julia"],
    }


def complaints(*arguments, status=0):
    return tools.run(tools.AIR_OPT, *arguments, "-o", "/dev/null", status=status).stderr


@pytest.mark.parametrize(
    ("flag", "applies", "does_not"),
    [
        ("--flip-y", "vertex", "fragment"),
        ("--group-size=8", "kernel", "vertex"),
        ("--varying=generated(5pointDv2_f)=1", "vertex", "kernel"),
        ("--unbound-buffer=1", "kernel", "vertex"),
        ("--disable-feature=int64", "imported", "spirv"),
        ("--buffers=words", "imported", "lowered"),
        ("--stage-in=0=1:float:0:4", "bound", "imported"),
        ("--entry-point=main", "spirv", "kernel"),
        ("--fusion-remarks", "imported", "spirv"),
        ("--msl-ios", "kernel --emit=msl", "kernel"),
        ("--msl-argument-buffers", "spirv --emit=msl", "kernel --emit=msl"),
        ("--push-constant-set=3", "fragment --target=webgpu", "fragment"),
        ("--link-vertex=screen", "fragment", "vertex"),
        ("--descriptor-set=2", "kernel", "kernel --emit=air"),
    ],
)
def test_warned_of_where_it_does_not_apply(flag, applies, does_not, inputs):
    def warnings(case):
        name, *flags = case.split()
        text = complaints(*inputs[name], "--emit=spirv", *flags, flag)
        return re.findall(r"warning: (?:in '\w+': )?(--[\w-]+)", text)

    assert warnings(applies) == []
    assert warnings(does_not) == [flag.partition("=")[0]]


@pytest.mark.parametrize(
    ("case", "right", "wrong"),
    [
        ("image", "--pixel-sampler=0", "--pixel-sampler=9"),
        ("image", "--storage-format=32=rgba8", "--storage-format=7=rgba8"),
        ("spirv", "--assume-no-alias", "--storage-format=7=rgba8"),
        ("bound", "--stage-in=0=1:float:0:4", "--stage-in=3=1:float:0:4"),
        ("spirv --emit=msl", "--msl-binding=0.1=5", "--msl-binding=3.3=1"),
        ("vertex", "--varying=generated(5pointDv2_f)=1", "--varying=typo=5"),
    ],
)
def test_warned_of_where_it_names_nothing(case, right, wrong, inputs):
    name, *flags = case.split()
    command = *inputs[name], *(flags or ["--emit=spirv"]), right
    assert complaints(*command) == ""
    assert wrong.partition("=")[0] in complaints(*command, wrong)


@pytest.mark.parametrize("flag", ["--guard-bounds", "--max-iterations=9", "--unbound-buffer=0"])
@pytest.mark.parametrize("case", ["kernel --emit=air", "lowered", "spirv"])
def test_safety_that_cannot_be_had_is_an_error(flag, case, inputs):
    name, *flags = case.split()
    assert "error:" in complaints(*inputs[name], *flags, flag, status=1)


def test_division_guard_named_before_the_lowering(vulkan):
    source = air.map_kernel("i32", "udiv i32 %a, %b", "i32", "i32")
    flags = "--guard-division", "--lower-air=guard-division=false"
    buffers = [np.uint32([42]), np.uint32([0]), np.uint32([0])]
    assert vulkan.run(source, *flags, threads=1, buffers=buffers)[2].tolist() == [42]


def test_batch_says_a_warning_once(tmp_path):
    entries = (air.entry("kernel", f"k{n}", "", []) for n in range(5))
    flags = "--flip-y", f"--out-dir={tmp_path}"
    (line,) = tools.run(tools.AIR_OPT, *flags, stdin=air.module(*entries)).stderr.splitlines()
    assert line.split()[:3] == ["5", "warning:", "--flip-y"]


@pytest.mark.parametrize("name", ["imported", "lowered", "spirv"])
def test_entry_that_is_not_there(name, inputs):
    assert "'other'" in complaints(*inputs[name], "--entry=other", status=1)
    assert complaints(*inputs[name], "--entry=" + ("main" if name == "spirv" else "saxpy")) == ""


def test_entry_chooses_among_entry_points(tmp_path):
    modules = []
    for name in ("early", "late"):
        (source := tmp_path / f"{name}.comp").write_text("#version 450\nvoid main() {}")
        modules.append(glsl.build(source, tmp_path, "-V", "-e", name, "--sep", "main"))
    tools.run("spirv-link", *modules, "-o", both := tmp_path / "both.spv")
    assert "void late(" in tools.air_opt(both, "--entry=late", "--emit=msl")
    assert "the first of 2" in complaints(both, "--emit=msl")
    assert "different" in complaints(both, "--entry=late", "--entry-point=early", status=1)


@pytest.mark.parametrize(
    ("text", "value"),
    [("010", 10), ("0x10", 16), ("-07", -7), ("true", 1), ("0b1", None), ("4294967296", None)],
)
def test_constants_read_alike_from_air_and_spirv(text, value, tmp_path):
    body = "store i32 $(load i32, p2 @m), p1 %out"
    (from_air := tmp_path / "m.ll").write_text(
        air.kernel(body, air.buffer("out", 0), constants=[("m", "int")])
    )
    from_spirv = glsl.kernel(
        """layout(constant_id = 0) const int m = 99;
        layout(binding = 0) buffer Out { int value; };
        void main() { value = m; }""",
        tmp_path,
    )
    for source in (from_air, from_spirv):
        assert "given both" in tools.refusal(source, "--constant=m=1", "--constant=0=2")
        if value is None:
            assert text in tools.refusal(source, f"--constant=m={text}")
        else:
            assert f"onstant {value} :" in tools.air_opt(source, f"--constant=m={text}")


def test_folded_constant_takes_no_other_value():
    source = air.kernel("", constants=[("m", "int")])
    folded = tools.air_opt("--constant=m=1", stdin=source)
    assert "m=1" in tools.refusal("--constant=m=2", stdin=folded)


def test_true_is_one():
    source = air.kernel("", constants=[("m", "bool")])
    folded = tools.air_opt("--constant=m=1", "--constant=0=true", stdin=source)
    assert tools.air_opt("--constant=m=true", stdin=folded)


@pytest.mark.parametrize("flag", ["--disable-feature=", "--unbound-buffer=", "--group-size="])
def test_empty_list_names_nothing(flag):
    assert tools.air_opt(SAXPY, "--emit=msl", flag) == tools.air_opt(SAXPY, "--emit=msl")


def test_short_flag_for_help():
    assert tools.air_opt("-h") == tools.air_opt("--help")


def test_locations_for_people_are_printed():
    flags = "--mlir-print-debuginfo", "--mlir-pretty-debuginfo"
    assert "air.entry" in tools.air_opt(SAXPY, *flags)


def test_batch_names_a_module_that_it_leaves_out(inputs, tmp_path):
    flags = *inputs["spirv"], JULIA, "--entry=julia", f"--out-dir={tmp_path}"
    assert f"'{flags[0]}' is left out" in tools.run(tools.AIR_OPT, *flags).stderr


@pytest.mark.parametrize(("type", "case"), [("i64", -(2**40)), ("i128", 2**100)])
def test_printed_switch_reads_back(type, case):
    body = f"""switch {type} $(load {type}, p1 %out), label %end [{type} {case}, label %hit]
    hit:
      store i32 1, p1 %out
      br label %end
    end:"""
    source = air.kernel(body, air.buffer("out", 0))
    again = tools.air_opt("--lower-air", stdin=tools.air_opt(stdin=source))
    assert again == tools.air_opt("--lower-air", stdin=source)


@pytest.mark.parametrize(
    ("dividend", "divisor", "quotient"), [(42, 6, 7), (42, 0, 42), (-(2**31), -1, -(2**31))]
)
def test_guarded_division_of_spec_constants(dividend, divisor, quotient, vulkan, tmp_path):
    module = glsl.kernel(
        """layout(constant_id = 0) const int a = 1;
        layout(constant_id = 1) const int b = 1;
        const int q = a / b;
        layout(binding = 0) buffer Out { int value; };
        void main() { value = q; }""",
        tmp_path,
    )
    flags = "--guard-division", f"--specialize=0={dividend}", f"--specialize=1={divisor}"
    result = vulkan.run(module, *flags, groups=1, buffers={"0.0": np.int32([9])})
    assert result["0.0"].tolist() == [quotient]
