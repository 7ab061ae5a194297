"""The two calls that exchange models with R. Each imports rdata only when it runs."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ... import checks
from ...io.consistency import check_model
from ...io.errors import Allowance, ModelFileError
from ...io.opening import Place, needing, reading, write
from ...io.saving import Model, wants_rows
from ...messages import listing
from ...records.fit import record_of
from .values import MAX_RDS_DEPTH
from .write_forest import marshaled


def read_rds(path: Place, *, max_bytes: int) -> Model:
    """Open the record of a model from R. See `randplantfor.read_rds`."""
    with _using_rdata():
        from .parsing import parse
        from .read_forest import forest_from
        from .read_pruned import pruned_from

        allowance = Allowance(checks.integer("max_bytes", max_bytes, 1, 2**63))
        expected = "a model from R's saveRDS(rpf_marshal(fit))"
        with reading(path, expected) as (file, size):
            value = parse(file, size, allowance)
            is_pruned = {"rpf_pruned", "rpf_pruned_marshaled"}.intersection(value.classes)
            if not is_pruned and "rpf_marshaled" not in value.classes:
                raise ModelFileError(
                    "It holds no marshalled model. In R, use saveRDS(rpf_marshal(fit), path): a "
                    "forest does not survive saveRDS() alone."
                )
            model = pruned_from(value, allowance) if is_pruned else forest_from(value)
            check_model(model, allowance)
            return model


def write_rds(
    model: Any,
    path: Place,
    *,
    include_data: bool = False,
    ordered: str | Iterable[str] = (),
) -> None:
    """Write a model to a file that R restores as a forest, with ``rpf_unmarshal(readRDS())``.

    This needs the extra ``rds``, but not R. The file is written atomically.

    Parameters
    ----------
    model : Forest or PrunedModel
        A pruned model becomes a forest of one family, whose trees are its components.
    path : str, path or binary file
    include_data : bool, default False
        Whether the training rows go into the file. R needs them for components.
    ordered : list of str, optional
        The predictors that are ordered factors in R's data. R takes text for any factor, but not
        an ordered factor for a plain one, nor the reverse.

    Raises
    ------
    ValueError
        If R cannot hold the model: one with a log link, an offset or ``factor()`` in its formula;
        a forest with missing values or a split at infinity; or a pruned model of over 200,000
        steps, for which there is `PrunedModel.simplify`.
    """
    model = record_of(model)
    if not isinstance(ordered, Iterable):
        raise TypeError(f"ordered must be a list of the names of factors, not {ordered!r}.")
    names = {ordered} if isinstance(ordered, str) else set(ordered)
    if others := names.difference(model.factor_levels or ()):
        raise ValueError(
            f"ordered must name factors among the predictors, not {listing([*others])}."
        )
    value = marshaled(model, wants_rows(model, include_data), names)
    with _using_rdata():
        from .unparsing import unparse

        content = unparse(value)
    write(path, content)


@contextmanager
def _using_rdata() -> Iterator[None]:
    """Name the extra if it is absent, and let rdata recurse for every term of a wide formula."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 5 * MAX_RDS_DEPTH))
    try:
        with needing("rds"):
            yield
    finally:
        sys.setrecursionlimit(limit)
