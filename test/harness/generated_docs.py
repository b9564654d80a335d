"""Makes the pages of docs/ that come from the dialect, the passes and the tested signatures."""

import re
from collections import defaultdict

from harness import tools

NOTICE = "<!-- Written by scripts/docs. -->\n"
INCLUDE = tools.ROOT / "include/AirDialect"

#: For each intrinsic that is refused, the feature that the error names.
REFUSED_INTRINSICS = {
    r"visible_function_table": "function table",
    r"_command$": "indirect command",
}

PASS_GROUPS = {
    "Transforms/Air": "On the air dialect",
    "Conversion": "The conversion",
    "Transforms/SPIRV": "On the SPIR-V dialect",
    "Transforms/WebGPU": "For WebGPU",
    "Transforms/WGSL": "For WGSL",
    "Transforms/MSL": "For MSL",
}

SUPPORTED = """# Supported and refused

Functions of [every stage](stages.md), [visible functions and Core Image kernels](linking.md) are translated, with all
that is not refused below. A feature that the given function constants fold away is not refused.

## Refused

| Kind | What the error names |
|---|---|
| Stages | Curves, motion and multi-level instancing; [some uses](stages.md) of imageblocks and meshes |
| Linking | A function that no library defines; function tables in argument buffers; a visible function compiled alone, if it takes a pointer to thread or threadgroup memory or returns a pointer |
| Features | {features} |
| Textures | 64-bit texels; a gather component that is not constant; a read through a sampler; an offset that varies on three axes and may meet mip levels; a handle that is stored in a buffer, or copied from one as plain data |
| Stage inputs | The sample mask of a function that runs for each sample; a position or barycentric coordinates away from the centre; an attribute that is not known |
| Code | `double`; program-scope variables that the host binds |
| By target | Device addresses where the target lacks them, and 64-bit atomics there or outside buffers; emulated SIMD-groups outside kernels, or where they do not fit; descriptor heaps under `--guard-bounds` |

## Other front ends

AIR need not come from Apple's compiler. Integers have any width up to 128 bits, and a pointer of address space 0 may
lead to any memory. `addrspacecast`, `atomicrmw`, `cmpxchg`, `fence` and vectors of pointers are translated, and so are
LLVM's intrinsics for overflow, saturation, three-way comparison, float classes, minima, maxima and reductions.

## Math functions

Each is supported for scalars and vectors of every type that Metal has it for. An integer
function's name starts with its sign.

{math}

## Intrinsics seen in real libraries

A test compares the results of each signature with the reference, or checks its refusal. Those of
[meshes, imageblocks and rays](stages.md) are tested by name, in their stages.

Translated: {translated}

Refused: {refused}
"""  # noqa: E501


def _tablegen(source: str, *flags: str) -> str:
    includes = f"-I{tools.LLVM_BIN.parent / 'include'}", f"-I{INCLUDE.parent}"
    text = tools.run(tools.LLVM_BIN / "mlir-tblgen", INCLUDE / source, *includes, *flags).stdout
    # Keep what a reader needs: summaries, syntax, descriptions and options.
    text = re.sub(r"<!--.*-->|\[TOC\]|^(Traits|Interfaces|Effects):.*", "", text, flags=re.M)
    text = re.sub(r"#### (Operands|Results|Attributes):\s+((\||<|&).*\n)*", "", text)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def _names(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names)) + "."


def _supported() -> str:
    stems: dict[bool, list[str]] = defaultdict(list)
    for line in (tools.ROOT / "test/compute/signatures.tsv").read_text().splitlines()[1:]:
        name = line.split("\t")[0]
        is_refused = any(re.search(pattern, name) for pattern in REFUSED_INTRINSICS)
        stem = re.sub(r"(\.([fsu]|(v\d+|p\d)?(b?f|i)\d+|p\d))+$", "", name)
        stems[is_refused].append(name if is_refused else stem)
    source = (tools.ROOT / "lib/Import/Intrinsics.cpp").read_text()
    table = source.split("getRefusedFeature(StringRef name)")[1].split("};")[0]
    features = "; ".join(dict.fromkeys(re.findall(r'", "(.*?)"}', table)))
    return SUPPORTED.format(
        features=features[0].upper() + features[1:],
        math=_names(re.findall(r"^AIR_\w+_MATH\((\w+)", (INCLUDE / "Math.def").read_text(), re.M)),
        translated=_names(stems[False]),
        refused=_names(stems[True]),
    )


def pages() -> dict[str, str]:
    passes = "# Passes\n\n[air-opt](air-opt.md#passes) says how they compose.\n" + "".join(
        f"\n## {title}\n\n" + _tablegen(f"{folder}/Passes.td", "-gen-pass-doc")
        for folder, title in PASS_GROUPS.items()
    )
    return {
        "dialect.md": NOTICE
        + _tablegen("Ops.td", "-gen-dialect-doc", "-dialect=air").split("## Enums")[0],
        "passes.md": NOTICE + passes.replace("### `-", "### `--"),
        "supported.md": NOTICE + _supported(),
    }


if __name__ == "__main__":
    for page, content in pages().items():
        (tools.ROOT / "docs" / page).write_text(content)
