"""The statistics and remarks of a compilation."""

import pickle

import pytest

import air_opt
from harness import tools

DIVIDE = tools.ROOT / "examples/divide.ll"


@pytest.fixture(params=[False, tools.AIR_OPT], ids=["here", "helper"])
def helper(request):
    return request.param


def test_statistics_are_of_one_compilation(helper):
    library = air_opt.Library.open(DIVIDE, helper=helper)
    first, second = library.compile(), library.compile()
    assert first.statistics == second.statistics == pickle.loads(pickle.dumps(first)).statistics
    assert next(iter(first.statistics)) == "structurize"
    assert first.statistics["alias-raw-words"]["load-covering-words"] == 2
    assert first.statistics["guard-division"]["unsigned-division"] == 1
    assert first.statistics["guard-division"]["signed-division"] == 0


def test_remarks(helper):
    library = air_opt.Library.open(DIVIDE, helper=helper)
    shader = library.compile()
    assert shader.diagnostics == ""
    kinds = {(remark.pass_name, remark.kind) for remark in shader.remarks}
    assert {("neutralize-null-chains", "missed"), ("alias-raw-words", "passed")} <= kinds
    (guarded,) = library.compile(remarks_filter="guard-.*").remarks
    assert guarded in shader.remarks
    assert (guarded.kind, guarded.name, guarded.location) == ("passed", "unsigned-division", "")
    assert "'y' at byte 4n" in guarded.message

    quiet = library.compile(remarks_filter="")
    assert (quiet.remarks, quiet.code) == ([], shader.code)
    with pytest.raises(air_opt.CompileError, match="no regular expression"):
        library.compile(remarks_filter="(")


def test_a_line_and_a_name_that_is_not_text(helper):
    text = air_opt.Library.open(DIVIDE).compile(emit="mlir").text.replace('"y"', r'"\FF\22"')
    line = next(number for number, row in enumerate(text.splitlines(), 1) if "divui" in row)
    library = air_opt.Library(text, helper=helper)
    (guarded,) = library.compile(remarks_filter="guard-division").remarks
    assert guarded.location.startswith(f"input:{line}:")
    loads = library.compile(remarks_filter="alias-raw-words").remarks
    assert "from '\N{REPLACEMENT CHARACTER}\"' at" in loads[1].message
