"""The same model fitted here and in R. This needs R and the extra ``r``."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from . import checks
from .api import rpf
from .design import prepare
from .design.frames import read_table
from .messages import listing
from .models import Forest, PrunedModel
from .r.live import bridge
from .r.live.obstacles import obstacles
from .r.live.outputs import Outputs, component_differences, largest_difference, outputs_of
from .r.live.translation import call_for, in_r_spelling, settings_for

__all__ = ["Comparison", "compare_with_r"]

_TOLERANCE = 1e-10


@dataclass(frozen=True, repr=False, kw_only=True)
class Comparison:
    """The result of `compare_with_r`. Printing it gives a short report.

    Attributes
    ----------
    agrees : bool
        Whether the factor codes are the same, and predictions and components differ by at most
        1e-10 times the largest absolute prediction.
    predictions : float
        The largest absolute difference between predictions, or between class probabilities.
    components : float or None
        The same for the intercept and the components. None if they were not compared: a version
        without ``n_families`` gives them only for a small regression forest.
    worst_component : str or None
        The component with that difference.
    leaves : float or None
        The same for the leaves' values and edges; infinite if the numbers of leaves differ. None
        for a pruned model.
    same_codes : bool
        Whether every factor's levels have the same codes.
    reasons : tuple of str
        Why this version of the R package need not give our model for this call.
    package_version, r_version : str
        The versions of randomPlantedForest and of R.
    r_arguments : dict
        What R's ``rpf()`` was given besides the formula and the data.
    model : Forest or PrunedModel
        Our model.
    """

    agrees: bool
    predictions: float
    components: float | None
    worst_component: str | None
    leaves: float | None
    same_codes: bool
    reasons: tuple[str, ...]
    package_version: str
    r_version: str
    r_arguments: dict[str, Any]
    model: Forest | PrunedModel

    @property
    def expected(self) -> bool:
        """Whether this version of the R package can be expected to agree: no `reasons`."""
        return not self.reasons

    def __repr__(self) -> str:
        def figure(value: float | None) -> str:
            return "not compared" if value is None else f"{value:.2g}"

        params = self.model.params
        worst = f" ({self.worst_component})" if self.components else ""
        kind = "Forest" if isinstance(self.model, Forest) else "Pruned model"
        lines = [
            f"The models {'agree' if self.agrees else 'differ'}. "
            f"randomPlantedForest {self.package_version} on R {self.r_version} "
            f"{'is' if self.expected else 'cannot be'} expected to agree"
            f"{'.' if self.expected else ':'}",
            *(f"- {reason}" for reason in self.reasons),
            f"{kind} with n_families={params.n_families}, n_splits={params.n_splits}, "
            f"exact_draw={params.exact_draw}, seed={params.seed}",
            f"Factor codes: {'the same' if self.same_codes else 'different'}",
            "Largest differences:",
            f"  predictions  {figure(self.predictions)}",
            f"  components   {figure(self.components)}{worst}",
            f"  leaves       {figure(self.leaves)}",
        ]
        return "\n".join(lines)


def compare_with_r(
    formula: str, data: Any, *, seed: int = 1, new_data: Any = None, **settings: Any
) -> Comparison:
    """Fit the same model here and in R, and report the largest differences.

    It needs R with the package randomPlantedForest, and rpy2 from the extra ``r``.

    Parameters
    ----------
    formula : str
    data : data frame
        The training rows. R cannot take missing values.
    seed : int, default 1
        R gets it through ``set.seed``. The random state of a running R is left as it was.
    new_data : data frame, optional
        The rows to compare on. By default the training rows.
    **settings
        Arguments of `rpf`. By default `engine` is "r", `keep_level_order` is False, and `level`
        is whether the installed R package has that argument. For a version without
        ``n_families``, `prune` is False, `exact_draw` is True, and R is given our `n_splits`.

    Returns
    -------
    Comparison

    Raises
    ------
    ValueError, TypeError
        If `rpf` refuses the call, or a predictor has missing values.
    ImportError
        If rpy2 is not installed.
    RuntimeError
        If R lacks the package or refuses the call.
    """
    package = bridge.installed()
    if isinstance(data, np.ndarray) and data.ndim == 2:
        # An array is matched by position, so `predict` would refuse it with the outcome's column.
        data = pd.DataFrame(data, columns=read_table(data).names)
    model, call, ours = fit_here(package, formula, data, seed, new_data, settings)
    theirs = bridge.fit_in_r(call, model.design, data, new_data)
    components = component_differences(ours, theirs)
    predictions = largest_difference(ours.predictions, theirs.predictions)
    leaves = None
    if ours.leaves is not None and theirs.leaves is not None:
        leaves = largest_difference(ours.leaves, theirs.leaves)
    same_codes = ours.levels == theirs.levels
    limit = _TOLERANCE * float(np.abs(ours.predictions).max())
    return Comparison(
        agrees=same_codes and max([predictions, *components.values()]) <= limit,
        predictions=predictions,
        components=max(components.values(), default=None),
        worst_component=max(components, key=components.__getitem__, default=None),
        leaves=leaves,
        same_codes=same_codes,
        reasons=obstacles(package, model.record, data),
        package_version=package.version,
        r_version=package.r_version,
        r_arguments=call.arguments,
        model=model,
    )


def fit_here(
    package: bridge.Package,
    formula: str,
    data: Any,
    seed: int,
    new_data: Any,
    settings: Mapping[str, Any],
) -> tuple[Forest | PrunedModel, bridge.Call, Outputs]:
    """Return our model, the call that gives it in this R package, and our outputs."""
    if not isinstance(formula, str):
        raise TypeError(f'formula must be text such as "y ~ .", not {type(formula).__name__}.')
    seed = checks.integer("seed", seed, -checks.MAX_INT)
    if new_data is not None and not read_table(new_data).n_rows:
        raise ValueError("new_data has no rows to compare on. Leave it out to use the data.")
    # R executes a formula, so it only ever gets a text that our parser has accepted.
    formula, settings = in_r_spelling(formula), settings_for(package, settings)
    predictors = prepare(formula, data, keep_level_order=False).design.predictors
    if incomplete := [p.name for p in predictors if p.has_missing]:
        raise ValueError(
            f"R cannot fit the missing values of {listing(incomplete)}. Compare on the complete "
            "rows, such as data.dropna()."
        )
    model: Forest | PrunedModel = rpf(formula, data, seed=seed, **settings)
    if model.params.engine != "r":
        raise ValueError('R has no such model, as these settings need engine="fast".')
    call = call_for(package, model.record, settings)
    rows = data if new_data is None else new_data
    return model, call, outputs_of(model.record, rows, call.components != "none")
