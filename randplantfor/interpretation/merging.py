"""Predictors that are read as one, such as a latitude and a longitude."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from .. import checks
from ..arrays import Columns
from ..design import Design, collation_key
from ..records.fit import Fit

#: A ``merge`` argument: for each new name, the predictors that it stands for.
Merge: TypeAlias = Mapping[str, Iterable[str]] | None

#: The names of a term's predictors, merged or not, in the order in which its name joins them.
TermParts: TypeAlias = tuple[str, ...]

#: The names of the terms that depend on no predictor.
INTERCEPT, OFFSET = "(Intercept)", "(Offset)"

#: The level of one-hot columns at which none of them is 1.
NONE_SET = "(none)"


class Merged:
    """A model's predictors after merging.

    Attributes
    ----------
    columns : dict
        For each name, the fit's columns that it stands for. A merged predictor stands where its
        first column does.
    """

    def __init__(self, design: Design, merge: Merge) -> None:
        if merge is not None and not isinstance(merge, Mapping):
            raise TypeError(
                f'merge must be a dict, such as {{"location": ["lat", "lon"]}}, not {merge!r}.'
            )
        owners: dict[int, str] = {}
        for name, members in (merge or {}).items():
            for k in checks.distinct(f"merge[{name!r}]", members, lambda _, m: design.position(m)):
                if owners.setdefault(k, str(name)) != str(name):
                    raise ValueError(f"merge has {design.names[k]!r} in two lists. Choose one.")
        taken = {name for k, name in enumerate(design.names) if k not in owners}
        for name in taken.intersection(owners.values()):
            raise ValueError(f"merge uses the name of the predictor {name!r}. Choose another.")
        self._names = [owners.get(k, name) for k, name in enumerate(design.names)]
        _check_distinct_terms(set(owners.values()), set(self._names))
        #: Gives the order of the names within a term's name.
        self.key = {name: collation_key(name) for name in self._names}.__getitem__
        self.columns: dict[str, Columns] = {}
        for k, name in enumerate(self._names):
            self.columns[name] = (*self.columns.get(name, ()), k)

    def terms(self, components: Sequence[Columns]) -> dict[TermParts, list[int]]:
        """Gather the numbers of the components that are of the same predictors once merged."""
        terms = defaultdict(list)
        for index, columns in enumerate(components):
            parts = dict.fromkeys(self._names[k] for k in columns)
            terms[tuple(sorted(parts, key=self.key))].append(index)
        return terms


def _check_distinct_terms(merged: set[str], names: set[str]) -> None:
    """Refuse a merged name that a result could also give to another term."""
    for name in sorted(merged):
        if name in (INTERCEPT, OFFSET) or (":" in name and names.issuperset(name.split(":"))):
            raise ValueError(f"merge uses {name!r}, which names another term. Choose another name.")


def are_one_hot(model: Fit, columns: Columns) -> bool:
    """Whether several columns held only 0 and 1, and no more ones than there were rows."""
    marginals = [model.marginals[k] for k in columns]
    if len(columns) < 2 or not all(m.lists_values and set(m.edges) <= {0, 1} for m in marginals):
        return False
    # Each weighted count may have been rounded up.
    n_ones = sum(int(m.counts[m.edges == 1].sum()) for m in marginals)
    return n_ones <= marginals[0].n_rows + len(columns)
