"""How many statements the MSL of real shaders has, against their original sources.

A statement ends in a semicolon, or is an `if`, a loop or a `case`. An original's count takes in
each function that it reaches once; of several overloads, the shortest.
"""

import argparse
import re
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from bench import measure
from harness import census, corpus

Bodies = dict[str, list[tuple[str, str]]]
#: The template behind each layout in the name of an elementwise kernel of MLX.
LAYOUTS = {
    r"g(\d)(large)?": r"g_nd\1",
    r"gg(\d)(large)?": r"gg_nd\1",
    r"(g+)n\d+(large)?": r"\1",
    r"(\w+)n": r"\1",
}


def _closing(text: str, start: int) -> int:
    depth = 0
    for brace in re.finditer(r"[{}]", text[start:]):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return start + brace.start()
    return len(text)


def read_functions(texts: Iterable[str]) -> Bodies:
    """Each function's heading and body. `operator()` goes by the name of its struct."""
    bodies: Bodies = defaultdict(list)
    for source in texts:
        text = re.sub(r"//.*|/\*[\s\S]*?\*/|\[\[.*?\]\]", "", source)
        for found in re.finditer(
            r"(operator\(\)|\w+)\s*\(([^;{}]*)\)\s*(?:const|thread|\s)*\{", text
        ):
            name = found[1]
            if name == "operator()":
                name = re.findall(r"struct (\w+)", "struct _ " + text[: found.start()])[-1]
            if name not in ("if", "for", "while", "switch", "constexpr"):
                bodies[name].append((found[2], text[found.end() : _closing(text, found.end() - 1)]))
    return bodies


def count(body: str) -> int:
    return len(re.findall(r"\bfor ?\([^;]*;[^;]*;|;|\b(?:if|while|case)\b", body))


def count_reached(names: Iterable[str], bodies: Bodies, is_complex: bool = False) -> int:
    total, pending, seen = 0, list(names), set()
    while pending:
        name = pending.pop()
        if name in seen or not bodies.get(name):
            continue
        seen.add(name)
        fitting = [body for heading, body in bodies[name] if ("complex" in heading) == is_complex]
        body = min(fitting or [body for _, body in bodies[name]], key=count)
        total += count(body)
        pending += re.findall(r"(\w+)(?:<[^;()]*>)?(?:\{\})?\(", body)
    return total


def find_templates(kernel: str, bodies: Bodies) -> list[str]:
    """What an elementwise or softmax kernel of MLX was made of; nothing for any other."""
    if found := re.match(r"(block|looped)_softmax", kernel):
        return ["softmax_single_row" if found[1] == "block" else "softmax_looped"]
    found = re.fullmatch(
        r"([svg]+\w*?)_([A-Z][A-Za-z0-9]*?|copy)(?:b?float|u?int|bool|complex).*", kernel
    )
    if not found:
        return []
    layout, operation = found.groups()
    for pattern, template in LAYOUTS.items():
        if re.fullmatch(pattern, layout):
            layout = re.sub(pattern, template, layout)
            break
    is_binary = any(heading.count(",") for heading, _ in bodies[operation])
    family = "copy" if operation == "copy" else "binary" if is_binary else "unary"
    return [f"{family}_{layout}", operation] if f"{family}_{layout}" in bodies else []


def row(name: str, pairs: list[tuple[census.Outcome, int]]) -> list[object]:
    """`pairs` have the original's count, which is 0 where there is no source."""
    texts = [outcome.file.read_text() for outcome, _ in pairs if outcome.file]
    ours = [
        sum(count(body) for found in read_functions([text]).values() for _, body in found)
        for text in texts
    ]
    ratios = [
        written / original for written, (_, original) in zip(ours, pairs, strict=True) if original
    ]
    raw = sum(
        bool(re.search(r"\braw_|\((const )?(device|constant) u\w+\*\)", text)) for text in texts
    )
    if not ratios:
        return [name, len(texts), raw, statistics.median(ours), "", "", ""]
    within = sum(ratio <= 3 for ratio in ratios)
    return [
        name,
        len(texts),
        raw,
        statistics.median(ours),
        statistics.median(ratios),
        max(ratios),
        within,
    ]


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench statements", description=__doc__)
    parser.add_argument("--every", type=int, default=10, help="of MLX's elementwise kernels")
    every = parser.parse_args().every
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for package in ("sdl", "gfx"):
            bodies = read_functions(corpus.sources(package, r"\.metal$").values())
            outcomes = census.take([package], Path(scratch), ["--emit=msl"], validators=False)
            unique = {each.name: each for each in outcomes}.values()
            rows.append(
                row(package, [(each, count_reached([each.name], bodies)) for each in unique])
            )
        bodies = read_functions(corpus.sources("mlx", r"metal/kernels/\w+\.h$").values())
        library = corpus.library("mlx")
        names = list(corpus.entries(library))
        known = [name for name in names if find_templates(name, bodies)]
        for family, chosen in {
            "MLX, elementwise": [name for name in known if "softmax" not in name][::every],
            "MLX, softmax": [name for name in known if "softmax" in name],
            "MLX, norms": [name for name in names if re.match(r"(vjp_)?(rms|layer_norm)", name)],
        }.items():
            outcomes = census.compile_entries(library, chosen, Path(scratch), ["--emit=msl"])
            counts = (
                count_reached(find_templates(name, bodies), bodies, "complex" in name)
                for name in chosen
            )
            rows.append(row(family, list(zip(outcomes, counts, strict=True))))
    header = [
        "Shaders",
        "Entries",
        "With raw words",
        "Median statements",
        "Median ratio",
        "Largest",
    ]
    measure.print_table([*header, "At most 3"], rows)


if __name__ == "__main__":
    main()
