"""Libraries inside programs, folders and archives; and what can be asked without compiling."""

import bz2
import gzip
import io
import json
import re
import struct
import tarfile
import zipfile

import pytest

from harness import air, corpus, tools
from robustness.containers import kernel, metallib

ONE, OTHER = metallib({"fill": kernel("fill")}), metallib({"fill": kernel("fill", "other")})


def mach_o(*libraries, cpu=(0x0100000C, 0), encrypted=False):
    """A dylib whose sections `lib0`, `lib1`... each hold a library, after some other bytes."""
    commands = 72 + 80 * len(libraries) + 24 * encrypted
    contents = [b"MTLB, but not" + bytes(3) + library for library in libraries]
    offset, sections = 32 + commands, b""
    for index, content in enumerate(contents):
        place = offset, len(content), offset, *[0] * 7
        sections += struct.pack("<16s16s2Q8I", b"lib%d" % index, b"__TEXT", *place)
        offset += len(content)
    segment = struct.pack(
        "<2I16s4Q4I",
        0x19,
        72 + len(sections),
        b"__TEXT",
        0,
        offset,
        0,
        offset,
        5,
        5,
        len(contents),
        0,
    )
    lock = struct.pack("<6I", 0x2C, 24, 32 + commands, 16, 1, 0) * encrypted
    header = struct.pack("<8I", 0xFEEDFACF, *cpu, 8, 1 + encrypted, commands, 0, 0)
    return header + segment + sections + lock + b"".join(contents)


def fat(*programs):
    table, body = struct.pack(">2I", 0xCAFEBABE, len(programs)), b""
    for program in programs:
        table += struct.pack(
            ">5I", *struct.unpack_from("<2I", program, 4), 64 + len(body), len(program), 3
        )
        body += program + bytes(-len(program) % 8)
    return table.ljust(64, b"\0") + body


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(content, name="input"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def places(path):
    return [line.split(maxsplit=2)[2] for line in tools.air_opt(path, "--list").splitlines()]


def test_each_section_of_a_program(save):
    assert [place.split("+")[0] for place in places(save(mach_o(ONE, OTHER)))] == [
        "__TEXT,lib0",
        "__TEXT,lib1",
    ]


def test_architectures_list_what_they_share_once(save):
    found = places(save(fat(mach_o(ONE), mach_o(ONE, OTHER, cpu=(0x01000007, 3)))))
    assert [place.split("/")[0] for place in found] == ["arm64", "x86_64"]


def test_an_encrypted_program_is_named_so(save):
    program = mach_o(b"scrambled", encrypted=True)
    for content in (program, zipped({"Payload/A.app/A": program})):
        assert "encrypted" in tools.refusal(save(content), "--list")


def test_a_folder_without_its_links(save, tmp_path):
    save(ONE, "A b.app/Contents/Resources/default.metallib")
    save(mach_o(OTHER), "A b.app/Contents/Frameworks/F.framework/F")
    (tmp_path / "A b.app/outside").symlink_to(save(ONE, "secret.metallib"))
    (tmp_path / "A b.app/circle").symlink_to(tmp_path / "A b.app")
    assert [place.split("/")[1] for place in places(tmp_path / "A b.app")] == [
        "Frameworks",
        "Resources",
    ]


def test_a_batch_keeps_entries_apart_and_inside(save, tmp_path):
    archive = save(
        zipped({"../../a.metallib": ONE, "/b/inner.zip": zipped({"c": OTHER})}), "in/app.ipa"
    )
    before = set(tmp_path.rglob("*"))
    tools.air_opt(archive, f"--out-dir={tmp_path}/out")
    assert {path.parent.name for path in set(tmp_path.rglob("*")) - before if path.is_file()} == {
        "out"
    }
    rows = json.loads((tmp_path / "out/index.json").read_text())["entries"]
    assert [row["found_in"] for row in rows] == ["../../a.metallib", "/b/inner.zip/c"]
    reflections = [json.loads((tmp_path / "out" / row["reflection"]).read_text()) for row in rows]
    assert [each["resources"][0]["name"] for each in reflections] == ["out", "other"]


def test_one_name_in_two_places_is_chosen_by_place(save):
    archive = save(zipped({"a": ONE, "b": OTHER}))
    assert "a:fill" in tools.refusal(archive, "--entry=fill")
    assert 'name = "other"' in tools.air_opt(archive, "--entry=b:fill")


def test_what_is_compressed_need_be_no_archive(save):
    done = tools.run(
        tools.AIR_OPT, save(zipped({"notes.gz": gzip.compress(b"text" * 99), "a": ONE})), "--list"
    )
    assert (done.stdout, done.stderr) == ("fill kernel a\n", "")


def static_library(name, content):
    header = f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(content):<10}`\n"
    return b"!<arch>\n" + header.encode() + content + b"\n" * (len(content) % 2)


@pytest.mark.parametrize(
    "content", [bz2.compress(ONE), static_library("a.o", mach_o(ONE))], ids=["bzip2", "ar"]
)
def test_other_archives(content, save):
    assert len(places(save(content))) == 1


def test_a_folder_of_bitcode(save, tmp_path):
    save(kernel("fill"), "objects/a.air")
    save(b"attributes", "objects/._a.air")
    done = tools.run(tools.AIR_OPT, tmp_path / "objects", "--list")
    assert (done.stdout, done.stderr) == ("fill kernel a.air\n", "")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.metallib", b""),
        ("a.metallib", b"version 1 of a pointer to a large file"),
        ("a.gz", gzip.compress(ONE)[:-40]),
        ("a", mach_o(ONE[:-40])),
    ],
    ids=["empty", "text", "gzip", "section"],
)
def test_a_damaged_part_gets_a_warning(name, content, save, tmp_path):
    save(content, f"A.app/{name}")
    save(ONE, "A.app/z")
    done = tools.run(tools.AIR_OPT, tmp_path / "A.app", "--list")
    assert done.stdout == "fill kernel z\n" and f"warning: {name}" in done.stderr


def test_a_damaged_member_costs_only_itself(save):
    archive = bytearray(zipped({"a": ONE, "b": ONE, "c": ONE}))
    archive[archive.index(b"PK\3\4", 4) + 200] ^= 0xFF
    done = tools.run(tools.AIR_OPT, save(archive), "--list")
    assert done.stdout == "fill kernel a\nfill kernel c\n" and "warning: b: " in done.stderr


def test_a_listed_place_chooses_its_entry(save):
    archive = save(zipped({"défaut": OTHER, "a\u202e\x1b": ONE}))
    found = places(archive)
    assert found == ["défaut", r"a\E2\80\AE\1B"]
    assert 'name = "other"' in tools.air_opt(archive, f"--entry={found[0]}:fill")


def test_no_output_replaces_a_library_of_the_folder(save, tmp_path):
    library = save(ONE, "A.app/a.metallib")
    assert "would replace" in tools.refusal(library.parent, "--list", "-o", library)
    assert library.read_bytes() == ONE
    for _ in range(2):
        tools.air_opt(library.parent, "--list", "-o", library.with_suffix(".txt"))


def test_options_that_inspection_would_ignore(save, tmp_path):
    library = save(ONE)
    assert "no effect" in tools.run(tools.AIR_OPT, library, "--info", "--guard-bounds").stderr
    assert "spirv, msl or wgsl" in tools.refusal(library, "--info", "--emit=llvm")
    for flags in ["--extract-sources="], [f"--extract-sources={tmp_path}", "-o", tmp_path / "a"]:
        assert "takes a folder, and no -o" in tools.refusal(library, *flags)


def test_nesting_and_size_have_limits(save):
    nested = ONE
    for _ in range(6):
        nested = zipped({"inner": nested})
    assert "limit" in tools.refusal(save(nested), "--list")
    member = tarfile.TarInfo("huge.metallib")
    member.size = 3 << 30
    assert "limit" in tools.refusal(
        save(gzip.compress(member.tobuf() + ONE + bytes(4096))), "--list"
    )


def test_an_archive_without_a_library_says_so(save):
    assert "holds no metallib" in tools.refusal(save(zipped({"readme": b"nothing"})), "--list")


def test_pytorch_has_three_libraries():
    corpus.package("torch")
    (wheel,) = corpus.DOWNLOADS.glob("torch-*.whl")
    found = places(wheel)
    assert len(set(found)) == 3
    assert len(found) == sum(len(corpus.entries(each)) for each in corpus.libraries("torch"))


def test_info_needs_no_compilation():
    pair = air.Struct(
        "Pair", 8, [(0, air.value("first", "float"), 0), (4, air.value("rest", "half"), 2)]
    )
    source = air.kernel(
        "call void @air.unknown()", air.buffer("pairs", 3, pair), constants=[("n", "uint")]
    )
    info = json.loads(tools.air_opt("--info=json", stdin=source))
    (function,) = info["functions"]
    (argument,) = function["arguments"]
    assert (info["version"], function["stage"], function["air_version"]) == (1, "kernel", "2.6")
    assert (
        argument["slot"],
        argument["members"][1]["offset"],
        argument["members"][1]["count"],
    ) == (3, 4, 2)
    assert [each["name"] for each in function["function_constants"]] == ["n"]
    assert "refused" not in function
    text = tools.run(
        tools.AIR_OPT, "--info", "--target=vulkan1.2", stdin=source, status=None
    ).stdout
    assert "Pair pairs [[buffer(3)]]" in text and re.search(r"refused: .*air\.unknown", text)


def test_embedded_sources(tmp_path):
    library = corpus.library("metal/mps")
    (name,) = re.findall(r"^(\S+\.metal) \d+$", tools.air_opt(library, "--list-sources"), re.M)
    tools.air_opt(library, f"--extract-sources={tmp_path}")
    assert "kernel void" in (tmp_path / name).read_text()
    (tmp_path / name).write_text("edited")
    assert "would be replaced" in tools.refusal(library, f"--extract-sources={tmp_path}")
    assert "no sources" in tools.refusal(corpus.library("metal/compute"), "--list-sources")


def test_llvm_text_compiles_to_the_same(tmp_path):
    library = corpus.library("metal/compute")
    text = tools.air_opt(library, "--entry=sum", "--emit=llvm")
    assert tools.air_opt("--emit=msl", stdin=text) == tools.air_opt(
        library, "--entry=sum", "--emit=msl"
    )


LINES = """
!llvm.dbg.cu = !{!90}
!llvm.module.flags = !{!91}
!90 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !92, emissionKind: FullDebug)
!91 = !{i32 2, !"Debug Info Version", i32 3}
!92 = !DIFile(filename: "fill.metal", directory: "")
!93 = distinct !DISubprogram(name: "test", file: !92, unit: !90, spFlags: DISPFlagDefinition)
!94 = !DILocation(line: 12, column: 3, scope: !93)
!95 = distinct !DISubprogram(name: "f", file: !DIFile(filename: "/x/include/metal/metal_math", directory: ""), unit: !90, spFlags: DISPFlagDefinition)
!96 = !DILocation(line: 700, scope: !95, inlinedAt: !94)
!97 = !DILocalVariable(name: "doubled", scope: !93)
"""


def with_lines(statement):
    body = f"""%twice = add i32 %id, %id, !dbg !94
        #dbg_value(i32 %twice, !97, !DIExpression(), !94)
      {statement}, !dbg !96"""
    return (
        air.kernel(body, air.buffer("out", 0), air.THREAD).replace("%id) {", "%id) !dbg !93 {")
        + LINES
    )


def test_lines_reach_diagnostics_faults_and_spirv(cpu, tmp_path):
    assert tools.refusal(stdin=with_lines("call void @air.unknown()")).startswith(
        "fill.metal:12:3: error"
    )
    source = with_lines("store i32 %twice, p1 %out[i32, 9]")
    assert (
        "(fill.metal:12)" in cpu.run(source, threads=1, buffers=["zeros:4"], expect="fault").message
    )
    for flags in ([], ["-g"]):
        tools.air_opt(*flags, "-o", tmp_path / "out.spv", stdin=source)
        text = tools.disassemble(tmp_path / "out.spv")
        for wanted in ('OpString "fill.metal"', " 12 3", '"doubled"'):
            assert (wanted in text) == bool(flags)
