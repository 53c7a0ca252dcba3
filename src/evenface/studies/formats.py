"""A sheet as Markdown, LaTeX and a table of numbers."""

import re
from typing import Any

from evenface.studies.sheet import Sheet

LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # or a line's opening bracket would be read as an argument of \\
    "]": "{]}",
    "*": "{*}",
    "–": "--",
    **{sign: f"${command}$" for sign, command in {"±": r"\pm", "†": r"^\dagger", "−": "-", "×": r"\times"}.items()},
    **{letter: f"$\\{name}$" for letter, name in {"α": "alpha", "λ": "lambda", "τ": "tau", "σ": "sigma"}.items()},
    "ε": r"$\varepsilon$",
    "°": r"$^\circ$",
}


def _body(sheet: Sheet) -> list[list[str]]:
    decimals = [column.quantity.decimals for column in sheet.columns]
    return [
        [label, *(f"{cell.ours(d)} {cell.theirs(d)}".strip() for cell, d in zip(cells, decimals, strict=True))]
        for label, cells in sheet.lines.items()
    ]


def _markdown_text(text: str) -> str:
    # An underscore inside a word, and a bracket that starts no link, mean nothing in Markdown.
    return re.sub(r"[\\`*|<&~]|(?<![^\W_])_|_(?![^\W_])|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))


def markdown(sheet: Sheet) -> str:
    rows = [[_markdown_text(text) for text in row] for row in [["", *map(str, sheet.columns)], *_body(sheet)]]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    table = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
    notes = (f"- {_markdown_text(line)}" for line in sheet.protocol)
    return "\n".join([f"## {_markdown_text(sheet.title)}", "", *table, "", *notes, ""])


def _latex_text(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(LATEX))


def latex(sheet: Sheet) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    spans = [rf"\multicolumn{{{span}}}{{c}}{{{_latex_text(name)}}}" for name, span in sheet.groups]
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,adjustbox}",
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_latex_text(' '.join([sheet.title + '.', *sheet.protocol]))}}}",
            rf"\begin{{adjustbox}}{{max width=\linewidth}}\begin{{tabular}}{{l{'r' * len(sheet.columns)}}}",
            r"\toprule",
            line(["", *spans]),
            line(["", *(_latex_text(column.quantity.label) for column in sheet.columns)]),
            r"\midrule",
            *(line([_latex_text(text) for text in row]) for row in _body(sheet)),
            r"\bottomrule",
            r"\end{tabular}\end{adjustbox}",
            r"\end{table*}",
            "",
        ]
    )


def records(sheet: Sheet) -> list[dict[str, Any]]:
    """One for each cell, unrounded, in the unit that `unit` names."""
    return [
        {
            "row": label,
            "test": column.group,
            "measure": column.key,
            "unit": column.quantity.label,
            "mean": cell.mean,
            "sd": cell.spread,
            "n": len(cell.values),
            "values": cell.values,
            "gap": cell.gap,
            "published": cell.published,
            "comparable": None if cell.published is None else cell.comparable,
        }
        for label, cells in sheet.lines.items()
        for column, cell in zip(sheet.columns, cells, strict=True)
    ]
