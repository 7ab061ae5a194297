"""A model as one HTML file, for a validator."""

import base64
import io
import platform
from dataclasses import replace
from importlib import metadata, resources
from typing import Any

import numpy as np

from .. import checks
from ..inference.bands.tables import Bands
from ..interpretation import Diagnosis, diagnose, importance
from ..interpretation.effects import reference_of, score_at
from ..interpretation.scales import Scale
from ..interpretation.words import number_text, percent_text
from ..io.opening import Place, needing, write
from ..plots import plot
from ..records import summary
from ..records.fit import record_of
from ..records.pruned import PrunedRecord
from ..running import running
from .report_tables import contrasts_table, effect_table, frame_table, predictors_table

_DPI = 110
_MOST_PREDICTORS = 24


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

    Raises
    ------
    TypeError
        If the model is a forest that has not been pruned, or `options` come without `data`.
    ValueError
        If `ratios` is asked of a model that has none.
    """
    with needing("report"):
        import jinja2

    record = record_of(model)
    if not isinstance(record, PrunedRecord):
        raise TypeError("A report is of a pruned model. Call prune_components() first.")
    if options and data is None:
        raise TypeError(f"{next(iter(options))} is for the rows in data. Pass those too.")
    top, equation = checks.integer("top", top), _equation(record, ratios)
    diagnosis = None if data is None else diagnose(record, data, progress=progress, **options)
    # With its forest, a model would draw its training rows as dots.
    record = replace(record, kept_forest=None)
    shares, components = importance(record), []
    shown = shares.head(top)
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
                    "table": effect_table(record, name, ratios),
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
        facts=[*summary.facts(record), *_n_rows(record)],
        remarks=list(summary.remarks(record)),
        equation=equation,
        components=components,
        contrasts=contrasts_table(bands) if isinstance(bands, Bands) else None,
        n_others=len(shares) - len(shown),
        checks=None if diagnosis is None else _checks(diagnosis),
        predictors=predictors_table(record),
        choices=list(summary.choices(record)),
        size=None if record.size_path is None else _picture(record, type="size"),
        versions=_versions(record),
    )
    write(path, page.encode("utf-8", "replace"))


def _picture(*arguments: Any, **options: Any) -> str:
    """Draw with `plot`, and return the picture as a ``data:`` URL."""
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


def _n_rows(model: PrunedRecord) -> list[summary.Field]:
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


def _checks(result: Diagnosis) -> dict[str, Any]:
    """Return what the template shows of a diagnosis."""
    parts = {
        "calibration": "Calibration",
        "lift": "Lift",
        "residuals": "Residuals",
        "drift": "Drift",
    }
    along = list(result.by_predictor.groupby("predictor", sort=False))
    return {
        "source": result.source,
        "findings": result.findings,
        "errors": frame_table(result.errors.rename(columns={"se": "standard error"})),
        "pictures": {words: _picture(getattr(result, key)) for key, words in parts.items()},
        "along": {name: _picture(bins, size=(4.6, 3.4)) for name, bins in along[:_MOST_PREDICTORS]},
        "n_others": len(along[_MOST_PREDICTORS:]),
    }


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
