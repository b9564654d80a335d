"""Prints tables."""

from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """A name from an input may hold anything."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is known."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.3g}" if value < 999.5 else f"{value:.0f}"
        return "" if value is None else printable(str(value)).replace("|", r"\|")

    print(f"\n| {' | '.join(map(cell, header))} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
