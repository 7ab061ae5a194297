"""The tables of the report, as text."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..inference.bands.tables import Bands
from ..interpretation import effect
from ..interpretation.grids import distinct_labels
from ..interpretation.words import number_text, percent_text, value_texts
from ..records.pruned import PrunedRecord

# Both of these are by a component's order, and their last entry serves any higher order. A table
# of up to so many cells has every step, and a larger one has so many values of each number.
_MOST_EXACT = (60, 500, 4500)
_RESOLUTIONS = (14, 8, 5, 3)
_MOST_LINES, _MOST_COLUMNS = 300, 32


@dataclass(frozen=True)
class TextTable:
    """A table's texts. The first `n_keys` of each line are labels."""

    head: list[str]
    lines: list[list[str]]
    n_keys: int
    note: str = ""

    def shortened(self) -> "TextTable":
        """Return as many lines as a report shows, with a note if that is not all."""
        if len(self.lines) <= _MOST_LINES:
            return self
        note = f"{self.note} The first {_MOST_LINES} of {len(self.lines):,} lines."
        return replace(self, lines=self.lines[:_MOST_LINES], note=note)


def effect_table(model: PrunedRecord, name: str, ratios: bool) -> TextTable:
    """Tabulate a component: every step if it has few, and else some values of each number."""
    order = len(model.design.component_columns(name))
    table = effect(
        model, name, ratios=ratios, resolution=60 if order == 1 else 24 if order < 4 else 3
    )
    if not table.attrs["complete"] or len(table) > _MOST_EXACT[min(order, 3) - 1]:
        table = effect(model, name, ratios=ratios, resolution=_RESOLUTIONS[min(order, 4) - 1])
    note = "A number's label is where its step starts."
    if not table.attrs["complete"]:
        note = "At some values only. to_tables() has every step."
    elif all(model.design.predictors[k].levels for k in model.design.component_columns(name)):
        note = ""
    values = table[["ratio"]] if ratios else table
    keys = [distinct_labels(table.index, level) for level in range(order)]
    labels = [np.array(value_texts(distinct, 4), object)[codes] for codes, distinct in keys]
    places = max(0, 3 - int(np.floor(np.log10(np.abs(values.to_numpy()).max() or 1))))
    texts = np.array(
        [[f"{x:z,.{places}f}".replace("-", "−") for x in line] for line in values.to_numpy()],
        object,
    )
    names = list(map(str, table.index.names))
    head = [column.removeprefix("value_") for column in values.columns]
    sizes = [len(distinct) for _, distinct in keys]
    if order > 1 and len(head) == 1 and min(sizes) <= _MOST_COLUMNS:
        # The predictor with the fewest values runs across.
        across = int(np.argmin(sizes))
        cells = np.arange(len(table)).reshape(sizes)
        cells = np.moveaxis(cells, across, -1).reshape(-1, sizes[across])
        head, texts = list(labels.pop(across)[cells[0]]), texts[cells, 0]
        labels = [label[cells[:, 0]] for label in labels]
        note = f"Across: {names.pop(across)}. {note}"
    lines = np.column_stack([*labels, texts]).tolist()
    return TextTable([*names, *head], lines, len(names), note).shortened()


def frame_table(frame: pd.DataFrame) -> TextTable:
    """Write a frame whose first column has the labels."""

    def text(value: Any) -> str:
        return value if isinstance(value, str) else "" if pd.isna(value) else number_text(value, 4)

    lines = [list(map(text, line)) for line in frame.itertuples(index=False)]
    return TextTable(list(frame.columns), lines, 1)


def contrasts_table(bands: Bands) -> TextTable:
    """Write the intervals of each predictor's values against its reference."""
    table = bands.table()
    note = (
        f"Each value against its predictor's reference ({table.attrs['unit']}), with a pointwise "
        f"{percent_text(bands.level)} confidence interval. The estimate is without shrinkage."
    )
    frame = table.assign(level=table["level"] + np.where(table["is_reference"], " (reference)", ""))
    frame = frame.drop(columns=["is_reference", "in_model"])
    return replace(frame_table(frame), n_keys=2, note=note).shortened()


def predictors_table(model: PrunedRecord) -> TextTable:
    """List each predictor's kind, range and share of missing values."""
    lines = []
    for k, (predictor, marginal) in enumerate(
        zip(model.design.predictors, model.marginals, strict=True)
    ):
        ends = (
            " to ".join(value_texts(predictor.decode([marginal.low, marginal.high])))
            if not predictor.levels
            else f"{len(predictor.levels):,} levels"
        )
        n_missing = marginal.n_missing
        if None in predictor.levels and len(marginal.counts):
            n_missing = marginal.counts[marginal.edges == predictor.levels.index(None) + 1].sum()
        missing = percent_text(n_missing / marginal.n_rows) if n_missing and marginal.n_rows else ""
        is_used = "yes" if k in model.used_columns else "no"
        lines.append([predictor.name, predictor.kind, ends, missing, is_used])
    return TextTable(["predictor", "kind", "values", "missing", "in the model"], lines, 3)
