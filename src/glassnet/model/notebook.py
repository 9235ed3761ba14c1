"""A model as a compact piece of HTML, which a notebook shows in its own style."""

from html import escape

from glassnet.model.scores import with_means
from glassnet.model.state import HeldOut, ModelState
from glassnet.model.summary import (
    LISTED_TARGETS,
    MEASURES,
    formula_lines,
    headline,
    kinds_of_network,
    measure_text,
    rare_class_text,
    rival_figures,
    shown_measures,
    size_text,
)
from glassnet.notes import counted

_MOST_INPUTS = 30


def summary_html(state: ModelState) -> str:
    summary, ranges = state.summary, state.domain.ranges
    inputs = [
        column.name
        + (f": {seen[0]:.6g} to {seen[1]:.6g}" if seen else "")
        + (f": {len(column.categories):,} categories" if column.categories else "")
        for column, seen in zip(state.schema.inputs[:_MOST_INPUTS], ranges, strict=False)
    ] + ["..."] * (len(ranges) > _MOST_INPUTS)
    notes = list(map(str, summary.notes))
    remarks = sorted(summary.remarks, key=lambda remark: not remark.is_warning)
    parts = [
        _element("p", _text("strong", headline(state))),
        _error_table(state, summary.held_out) if summary.held_out else "",
        _text("p", rare) if (rare := rare_class_text(state)) else "",
        _text("pre", "\n".join(lines)) if (lines := formula_lines(state)) else "",
        *(_text("p", str(remark)) for remark in remarks),
        _details(counted(len(ranges), "input"), inputs),
        _details(size_text(state), kinds_of_network(state)),
        _details(counted(len(notes), "note") + " on the data", notes),
    ]
    # These classes keep a notebook from reading a name with two $ signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _error_table(state: ModelState, held_out: HeldOut) -> str:
    rivals = rival_figures(held_out, state.schema.task)
    shown = [key for key in shown_measures(state) if key not in ("worst_error", "relative_error")]
    if len(held_out.model) > LISTED_TARGETS:
        rivals = {name: {"mean": with_means(figures)} for name, figures in rivals.items()}
    targets = list(rivals["this model"])
    columns = [(t, key) for t in targets for key in shown if key in rivals["this model"][t]]
    heads = [MEASURES[key][0] + f" of {target}" * (len(targets) > 1) for target, key in columns]
    rows = ["".join(_text("th", head) for head in ["", *heads])]
    for name, figures in rivals.items():
        texts = (measure_text(key, figures.get(target, {}).get(key)) for target, key in columns)
        rows.append(_text("th", name) + "".join(_text("td", text) for text in texts))
    head, *body = (_element("tr", row) for row in rows)
    method = _text("p", f"Estimated error on rows not trained on ({held_out.method}):")
    return method + _element("table", _element("thead", head) + _element("tbody", "".join(body)))


def _details(title: str, lines: list[str]) -> str:
    items = "".join(_text("li", line) for line in lines)
    return _element("details", _text("summary", title) + _element("ul", items)) if lines else ""


def _text(tag: str, text: str) -> str:
    return _element(tag, escape(text))


def _element(tag: str, html: str) -> str:
    return f"<{tag}>{html}</{tag}>"
