"""Render headings, paragraphs, equations and tables as plain text or as Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill

_WIDTH = 96
_INLINE = r"\$([^$]+)\$"

# Equations are written once, in plain text. These rules, in order, turn one into LaTeX.
_NAME = r"(?:[a-zδ]\d*\[[\w,]+\]|[Eazw])"
_TO_LATEX = [
    (rf"∂({_NAME})/∂({_NAME})", r"\\frac{\\partial \1}{\\partial \2}"),
    (r"([a-zδ])(\d+)\[([\w,]+)\]", r"\1^{(\2)}_{\3}"),
    (r"([xy])\[(\w+)\]", r"\1_{\2}"),
    (r"(\d)e\+?(-?)0*(\d+)", r"\1 \\times 10^{\2\3}"),
    (r"\b(tanh|sin|cos|exp|ln|max)\b", r"\\\1"),
    (r"Σ(\w)", r"\\sum_\1"),
    (r"\|([^|]+)\|", r"\\lvert \1 \\rvert"),
    (r"^new ", r"\\text{new } "),
]
_SYMBOLS = str.maketrans(
    {"·": r"\cdot", "−": "-", "′": "'", "²": "^2", "σ": r"\sigma", "δ": r"\delta", "η": r"\eta"}
)


def number(value: float, digits: int) -> str:
    """Format a value to a number of significant digits."""
    return f"{value:z.{digits}g}"


def bracketed(value: float, digits: int) -> str:
    """Format a value as an operand: in brackets if it is negative."""
    return f"({number(value, digits)})" if value < 0 else number(value, digits)


def latex(formula: str) -> str:
    """Translate a plain-text formula into LaTeX."""
    for pattern, replacement in _TO_LATEX:
        formula = re.sub(pattern, replacement, formula)
    return formula.translate(_SYMBOLS)


def _escape_markdown(text: str) -> str:
    # Jupyter looks for $ before it reads Markdown's escapes, and never looks across a tag.
    return re.sub(r"[\\`*_<>|&~!(]", r"\\\g<0>", text).replace("$", r"<span>\$</span>")


def _wrap_sum(formula: str, width: int) -> list[str]:
    """Break a long sum between its terms."""
    first, *terms = formula.split(" + ")
    lines = [first]
    for term in terms:
        if len(lines[-1]) + len(term) + 3 > width:
            lines.append(f"+ {term}")
        else:
            lines[-1] += f" + {term}"
    return lines


@dataclass(frozen=True)
class Heading:
    words: str
    level: int

    def text(self) -> str:
        if self.level == 3:
            return self.words
        return f"{self.words}\n{'=-'[self.level - 1] * len(self.words)}"

    def markdown(self) -> str:
        return f"{'#' * self.level} {self.words}"


@dataclass(frozen=True)
class Paragraph:
    words: str
    """The explanation's own words, never the user's. Formulas stand between $ signs."""

    def text(self) -> str:
        unbroken = re.sub(_INLINE, lambda match: match[1].replace(" ", "\xa0"), self.words)
        return fill(unbroken, _WIDTH, break_on_hyphens=False).replace("\xa0", " ")

    def markdown(self) -> str:
        return re.sub(_INLINE, lambda match: f"${latex(match[1])}$", self.words)


@dataclass(frozen=True)
class Equation:
    name: str
    sides: Sequence[str]
    """Each is equal to the name: in symbols, then with numbers in place, then the result."""
    remark: str = ""

    def text(self) -> str:
        remark = f"   ({self.remark})" if self.remark else ""
        line = "  " + " = ".join([self.name, *self.sides]) + remark
        if len(line) <= _WIDTH:
            return line
        margin = " " * (len(self.name) + 3)
        sides = [
            f"\n{margin}  ".join(_wrap_sum(side, _WIDTH - len(margin) - 2)) for side in self.sides
        ]
        return f"  {self.name} = " + f"\n{margin}= ".join(sides) + remark

    def markdown(self) -> str:
        sides = [" \\\\\n&\\quad ".join(map(latex, _wrap_sum(side, 80))) for side in self.sides]
        between = " = " if sum(map(len, self.sides)) <= 60 else " \\\\\n&= "
        remark = rf" \qquad \text{{({self.remark})}}" if self.remark else ""
        body = f"{latex(self.name)} &= {between.join(sides)}{remark}"
        return f"$$\n\\begin{{aligned}}\n{body}\n\\end{{aligned}}\n$$"


@dataclass(frozen=True)
class DocumentTable:
    rows: Sequence[Sequence[str]]
    """The first is the header. Cells may hold the user's text."""

    def text(self) -> str:
        cells = [[" ".join(cell.split()) for cell in row] for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join("  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in cells)

    def markdown(self) -> str:
        header, *body = [
            [_escape_markdown(" ".join(cell.split())) for cell in row] for row in self.rows
        ]
        return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *body])


Part = Heading | Paragraph | Equation | DocumentTable


def as_text(parts: Sequence[Part]) -> str:
    """Render as plain text, with no blank line between a small heading and its equations."""
    pieces = []
    for previous, part in zip([None, *parts], parts, strict=False):
        small_heading = isinstance(previous, Heading) and previous.level == 3
        close = isinstance(part, Equation) and (small_heading or isinstance(previous, Equation))
        pieces += ["\n" if close else "\n\n", part.text()]
    return "".join(pieces[1:])


def as_markdown(parts: Sequence[Part]) -> str:
    return "\n\n".join(part.markdown() for part in parts) + "\n"
