"""A model as one HTML file, for a validator."""

import base64
import io
import platform
from dataclasses import dataclass, replace
from importlib import metadata, resources
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..inference.bands.tables import Bands
from ..interpretation import Diagnosis, diagnose, effect, importance
from ..interpretation.effects import reference_of, score_at
from ..interpretation.grids import distinct_labels
from ..interpretation.scales import Scale
from ..interpretation.words import number_text, percent_text, value_texts
from ..io.opening import Place, needing, write
from ..plots import plot
from ..records import summary
from ..records.fit import record_of
from ..records.pruned import PrunedRecord
from ..running import running

_DPI = 110
# A component's table has every step up to this many cells, and otherwise some values of each
# number: by the component's order, and then for any higher one.
_MOST_EXACT, _RESOLUTIONS = (60, 500, 4500), (14, 8, 5, 3)
_MOST_LINES, _MOST_COLUMNS = 300, 32


@dataclass(frozen=True)
class _Table:
    """Texts. The first `n_keys` of each line are labels."""

    head: list[str]
    lines: list[list[str]]
    n_keys: int
    note: str = ""


def report(
    model: Any,
    path: Place,
    data: Any = None,
    bands: Any = None,
    *,
    title: str | None = None,
    ratios: bool = False,
    top: int = 100,
    progress: bool | None = None,
    **options: Any,
) -> None:
    """Write one HTML file that describes a model, needs no network, and shows no training row.

    It has what was fitted on what, the error, each component's picture and table, the diagnosis on
    `data`, any departures from R, and the versions and the seed. This needs the extra ``report``.

    Parameters
    ----------
    model : PrunedModel
    path : str, path or binary file
    data : data frame, optional
        Rows with their outcomes, for `diagnose`.
    bands : Bands or Stability, optional
        To draw with the components, as in `plot`. `Bands` also add their table.
    title : str, optional
    ratios : bool, default False
        Whether to show the components as rate or odds ratios, as in `effect`.
    top : int, default 100
        The most components to show. The others are counted.
    progress : bool, optional
        As in `rpf`.
    **options
        For `diagnose`: ``y``, ``weights``, ``offset``, ``groups`` and ``unknown``.
    """
    with needing("report"):
        import jinja2

    record = record_of(model)
    if not isinstance(record, PrunedRecord):
        raise TypeError("A report is of a pruned model. Call prune_components() first.")
    if options and data is None:
        raise TypeError(f"{next(iter(options))} is for the rows in data. Pass those too.")
    diagnosis = None if data is None else diagnose(record, data, progress=progress, **options)
    # With its forest, a model would draw its training rows as dots.
    record = replace(record, kept_forest=None)
    shares, components = importance(record), []
    shown = shares.head(checks.integer("top", top))
    with running(1, progress) as run:
        run.phase("Drawing the components")
        for name, share in zip(shown["component"], shown["share"], strict=True):
            n_parts = len(record.design.component_columns(name))
            size = (6.2 if n_parts < 3 and not Scale(record).classes else 9.5, None)
            components.append(
                {
                    "name": name,
                    "share": percent_text(share),
                    "bar": f"{100 * share / (shares['share'].max() or 1):.1f}",
                    "picture": _picture(record, name, bands=bands, ratios=ratios, size=size),
                    "is_wide": size[0] > 7,
                    "table": _effect_table(record, name, ratios),
                }
            )
            run.tick(len(components) / len(shown))
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    page = environment.from_string(template).render(
        title=f"A model of {record.design.outcome.name}" if title is None else str(title),
        kind=summary.title_of(record),
        facts=[*summary.facts(record), *_size(record)],
        remarks=list(summary.remarks(record)),
        equation=_equation(record, ratios),
        components=components,
        contrasts=_contrasts(bands) if isinstance(bands, Bands) else None,
        n_others=len(shares) - len(shown),
        checks=None if diagnosis is None else _checks(diagnosis),
        predictors=_predictors(record),
        choices=list(summary.choices(record)),
        size=None if record.size_path is None else _picture(record, type="size"),
        versions=_versions(record),
    )
    write(path, page.encode("utf-8", "replace"))


def _picture(*arguments: Any, **options: Any) -> str:
    """Draw with `plot`, and return the picture as an address that holds it."""
    from matplotlib import pyplot
    from PIL import Image

    with pyplot.ioff():
        figure, drawn, file = plot(*arguments, **options), io.BytesIO(), io.BytesIO()
    try:
        figure.savefig(drawn, format="tiff", dpi=_DPI)
    finally:
        pyplot.close(figure)
    # A palette makes the file a third as large.
    Image.open(drawn).convert("RGB").quantize(256).save(file, "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _size(model: PrunedRecord) -> list[summary.Field]:
    # Weighted counts are rounded bin by bin.
    about = "about " * (model.design.weights is not None)
    n_rows = model.marginals[0].n_rows
    return [("Fitted on", f"{about}{n_rows:,} rows")] * (n_rows > 0)


def _equation(model: PrunedRecord, ratios: bool) -> str:
    has_offset, scale = model.design.offset is not None, Scale(model)
    if (origin := reference_of(model, (), None, ratios)) is not None:
        base = number_text(float(np.exp(score_at(model, origin)[0])), 6)
        return (
            f"Each component gives the {scale.ratio} against the reference in its picture. "
            f"They multiply a base of {base}{' and exp(offset)' * has_offset}."
        )
    fixed = "the intercept, the offset" if has_offset else "the intercept"
    return f"The model of {scale.unit} is the sum of {fixed} and these components."


def _effect_table(model: PrunedRecord, name: str, ratios: bool) -> _Table:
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
    names, head = (
        list(map(str, table.index.names)),
        [c.removeprefix("value_") for c in values.columns],
    )
    sizes = [len(distinct) for _, distinct in keys]
    if order > 1 and len(head) == 1 and min(sizes) <= _MOST_COLUMNS:
        # The predictor with the fewest values runs across.
        across = int(np.argmin(sizes))
        cube = np.moveaxis(np.arange(len(table)).reshape(sizes), across, -1).reshape(
            -1, sizes[across]
        )
        head, texts = list(labels.pop(across)[cube[0]]), texts[cube, 0]
        labels, note = (
            [label[cube[:, 0]] for label in labels],
            f"Across: {names.pop(across)}. {note}",
        )
    lines = np.column_stack([*labels, texts]).tolist()
    if len(lines) > _MOST_LINES:
        note += f" The first {_MOST_LINES} of {len(lines):,} lines."
    return _Table([*names, *head], lines[:_MOST_LINES], len(names), note)


def _frame_table(frame: pd.DataFrame) -> _Table:
    def text(value: Any) -> str:
        return value if isinstance(value, str) else "" if pd.isna(value) else number_text(value, 4)

    lines = [list(map(text, line)) for line in frame.itertuples(index=False)]
    return _Table(list(frame.columns), lines, 1)


def _contrasts(bands: Bands) -> _Table:
    table = bands.table()
    note = (
        f"Each value against its predictor's reference ({table.attrs['unit']}), with a pointwise "
        f"{percent_text(bands.level)} confidence interval. The estimate is without shrinkage."
    )
    frame = table.assign(level=table["level"] + np.where(table["is_reference"], " (reference)", ""))
    frame = frame.drop(columns=["is_reference", "in_model"]).head(_MOST_LINES)
    return replace(_frame_table(frame), n_keys=2, note=note)


def _checks(result: Diagnosis) -> dict[str, Any]:
    parts = {
        "calibration": "Calibration",
        "lift": "Lift",
        "residuals": "Residuals",
        "drift": "Drift",
    }
    return {
        "source": result.source,
        "findings": result.findings,
        "errors": _frame_table(result.errors.rename(columns={"se": "standard error"})),
        "pictures": {words: _picture(getattr(result, key)) for key, words in parts.items()},
        "along": {
            name: _picture(bins, size=(4.6, 3.4))
            for name, bins in list(result.by_predictor.groupby("predictor", sort=False))[:24]
        },
    }


def _predictors(model: PrunedRecord) -> _Table:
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
        lines.append(
            [
                predictor.name,
                predictor.kind,
                ends,
                missing,
                "yes" if k in model.used_columns else "no",
            ]
        )
    return _Table(["predictor", "kind", "values", "missing", "in the model"], lines, 3)


def _versions(model: PrunedRecord) -> list[summary.Field]:
    seed = model.params.seed
    packages = ("randplantfor", "numpy", "pandas", "matplotlib")
    found = {name: [d.version for d in metadata.distributions(name=name)] for name in packages}
    versions = [
        f"{name} {numbers[0] if numbers else '(not installed)'}" for name, numbers in found.items()
    ]
    return [
        ("Seed", "none: the fit continued a stream" if seed is None else str(seed)),
        ("Engine", model.params.engine),
        ("Written with", ", ".join([*versions, f"Python {platform.python_version()}"])),
    ]
