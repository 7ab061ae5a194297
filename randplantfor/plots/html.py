"""A model as HTML, for notebooks."""

from collections.abc import Iterable
from dataclasses import replace
from html import escape

from ..interpretation.importance import importance
from ..interpretation.words import percent_text
from ..messages import counted
from ..records.fit import Fit
from ..records.pruned import PrunedRecord
from ..records.summary import Field, choices, facts, remarks, title_of

_MOST_ROWS = 20
# Notebooks typeset whatever lies between dollar signs, except within these classes.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


def to_html(model: Fit) -> str:
    """Return what printing says, with a pruned model's components as bars. All text is escaped."""
    parts = [f"<strong>{escape(title_of(model))}</strong>", _fields(facts(model))]
    parts += [_components(model)] if isinstance(model, PrunedRecord) else []
    parts += [f"<p>{escape(remark)}</p>" for remark in remarks(model)]
    parts.append(
        f"<details><summary>How it was chosen</summary>{_fields(choices(model))}</details>"
    )
    return f'<div class="{_NO_MATH}">{"".join(parts)}</div>'


def _fields(fields: Iterable[Field]) -> str:
    row = '<tr><th style="text-align:left">{}</th><td style="text-align:left">{}</td></tr>'
    return f"<table>{''.join(row.format(*map(escape, field)) for field in fields)}</table>"


def _components(model: PrunedRecord) -> str:
    table = importance(replace(model, kept_forest=None))
    if table.empty:
        return "<p>No components: the model predicts its intercept.</p>"
    largest, rows = table["share"].max() or 1, []
    for name, share in zip(table["component"].iloc[:_MOST_ROWS], table["share"], strict=False):
        bar = f'<div style="background:#2470b3;height:0.8em;width:{14 * share / largest:.2f}em">'
        rows.append(
            f'<tr><td style="text-align:left">{escape(name)}</td>'
            f'<td style="text-align:right">{escape(percent_text(share))}</td>'
            f"<td>{bar}</div></td></tr>"
        )
    if len(table) > _MOST_ROWS:
        more = counted(len(table) - _MOST_ROWS, "smaller component")
        rows.append(f'<tr><td colspan="3" style="text-align:left">and {more}</td></tr>')
    head = (
        '<tr><th style="text-align:left">Component</th>'
        '<th colspan="2" style="text-align:left">Share of the variance</th></tr>'
    )
    return f"<table><thead>{head}</thead><tbody>{''.join(rows)}</tbody></table>"
