"""Everything that a model remembers about the form of its data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, Mask
from ..messages import listing, suggestion
from .collation import collation_key
from .encoder import Encoder, Unknown
from .frames import Table, read_table, read_vector
from .limits import MAX_PREDICTORS
from .outcome import Outcome
from .predictors import Predictor
from .roles import Source, again, read_offset, read_weights


@dataclass(frozen=True, eq=False)
class Rows:
    """New rows in a model's coding.

    Attributes
    ----------
    x : ndarray of shape (n, p)
        float64 in Fortran order, coded as `Training.x`.
    unknown : ndarray of bool, shape (n, p), or None
        Marks the values that training never saw, where `x` holds a stand-in. None without any.
    index : pandas.Index
        The caller's row labels, or else a `RangeIndex`.
    offset : ndarray of shape (n,), or None
        None if the model has none, or if it was not asked for.
    """

    x: Floats
    unknown: Mask | None
    index: "pd.Index[Any]"
    offset: Floats | None = None


@dataclass(frozen=True)
class Design:
    """The predictors and the outcome of a fit.

    Attributes
    ----------
    predictors : tuple of Predictor
        The fit's columns, in their order.
    outcome : Outcome
    formula : str or None
        The formula as it was written. It is only shown, never parsed again.
    kept_order : tuple of str
        The factors whose codes follow their given order.
    columns : tuple of str
        The raw columns that new data must have, and the columns of an array in their order.
        By default those that the predictors use.
    weights, offset, groups : Source or None
        How the fit was given these, if it was.
    """

    predictors: tuple[Predictor, ...]
    outcome: Outcome
    formula: str | None = None
    kept_order: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    weights: Source | None = None
    offset: Source | None = None
    groups: Source | None = None

    def __post_init__(self) -> None:
        if not 1 <= len(self.predictors) <= MAX_PREDICTORS:
            raise ValueError(f"A model needs 1 to {MAX_PREDICTORS:,} predictors.")
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise ValueError(f"The predictor name {listing(repeated)} is repeated. Rename one.")
        self._check_colons()
        used = dict.fromkeys(raw for p in self.predictors for raw in p.columns)
        if not self.columns:
            object.__setattr__(self, "columns", tuple(used))
        if used.keys() - self.columns or len(set(self.columns)) < len(self.columns):
            raise ValueError("The columns must name each column of the predictors once.")
        if set(self.kept_order) - {p.name for p in self.predictors if p.kind == "factor"}:
            raise ValueError("Only factors can keep their level order.")

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the fit's columns."""
        return tuple(predictor.name for predictor in self.predictors)

    def encode(
        self,
        data: Any,
        unknown: Unknown = "error",
        *,
        offset: Any = False,
        used: Iterable[int] | None = None,
        only_used: bool = False,
    ) -> Rows:
        """Code new rows as the training rows were coded.

        Parameters
        ----------
        data : data frame, dict of columns or 2-D array
            Columns are matched by name, and an array's by their position in `columns`.
        unknown : {"error", "average", "auto"}, default "error"
            Whether a value that training never saw is an error or is marked in the result.
            "auto" marks it, unless most of a column of 20 or more rows is unseen.
        offset : False, None, str, number or vector, default False
            False does not ask for the offset. None reads it from the data as in training.
        used : list of int, optional
            The positions of the predictors that matter, by default all. Any other is marked
            where it is unseen, and in all rows if the data lack its column.
        only_used : bool, default False
            Whether to save the time of storing the other predictors. Their types are still
            checked, but their values and marks in the result must not be read.

        Returns
        -------
        Rows

        Raises
        ------
        ValueError
            If a column is absent, has changed its type, or holds an unseen value.
        """
        checks.choice("unknown", unknown, get_args(Unknown))
        table = read_table(data, self.columns)
        positions = None if used is None else set(used)
        x, unseen = self._encoder.code(table, unknown, positions, only_used)
        shift = None if offset is False else self._offset_of(table, offset)
        return Rows(x, unseen, table.row_labels(), shift)

    def _offset_of(self, table: Table, given: Any) -> Floats | None:
        if self.offset is None and given is not None:
            raise ValueError("The model was fitted without an offset, so it takes none.")
        return read_offset(again("offset", given, self.offset, table, needed=True), table)

    def weights_of(self, data: Any, weights: Any = None) -> Floats | None:
        """Return the weights of other rows, zeros included, or None if they have none.

        Without `weights`, they are read from the column that the fit named, if the data have it.
        """
        table = read_table(data, self.columns)
        return read_weights(again("weights", weights, self.weights, table, needed=False), table)

    def encode_outcome(self, data: Any, y: Any = None) -> Floats:
        """Code the outcome of other rows as `Training.y`.

        Parameters
        ----------
        data : data frame, dict of columns or 2-D array
            The rows. Without `y` they must hold the columns of the formula's outcome.
        y : vector, optional
            The outcome, after any transformation in the formula.

        Returns
        -------
        ndarray of shape (n,)
        """
        table = read_table(data)
        if y is not None:
            return self.outcome.code(read_vector(y, table))
        if self.formula is None:
            raise ValueError("The model was fitted without a formula, so pass the outcome as y.")
        try:
            table.require(self.outcome.columns)
        except ValueError as error:
            raise ValueError(f"{error} Add the outcome to the data, or pass it as y.") from None
        return self.outcome.code(self.outcome.read(table))

    def decode(
        self, x: ArrayLike, index: "pd.Index[Any] | None" = None, *, copy: bool = True
    ) -> pd.DataFrame:
        """Turn a coded matrix into the fit's columns as users read them.

        Parameters
        ----------
        x : array of shape (n, p)
        index : pandas.Index, optional
            The row labels of the result.
        copy : bool, default True
            Without it, the result may share memory with `x`.

        Returns
        -------
        pandas.DataFrame
        """
        if all(predictor.is_plain_number for predictor in self.predictors):
            return pd.DataFrame(np.asarray(x, np.float64), index, list(self.names), copy=copy)
        pairs = zip(self.predictors, np.asarray(x).T, strict=True)
        return pd.DataFrame({p.name: p.decode(values).array for p, values in pairs}, index=index)

    def position(self, name: str) -> int:
        """Return the position, from 0, of the fit's column with this name."""
        if str(name) not in self._positions:
            raise ValueError(
                f"The model has no predictor {name!r}. {suggestion(str(name), self.names)}"
            )
        return self._positions[str(name)]

    def component_name(self, columns: Sequence[int]) -> str:
        """Join the names of the columns at these positions with ":", alphabetically as in R."""
        return ":".join(self.names[j] for j in sorted(columns, key=self._sort_keys.__getitem__))

    def positions(self, name: str) -> tuple[int, ...]:
        """Return the positions of the predictors in a name such as "b:a", in that order."""
        pieces, found = str(name).split(":"), []
        while pieces:
            # The longest start that names a predictor, as a name may hold colons itself.
            ends = range(min(len(pieces), self._most_pieces), 0, -1)
            end = next((k for k in ends if ":".join(pieces[:k]) in self._positions), 1)
            found.append(self.position(":".join(pieces[:end])))
            pieces = pieces[end:]
        return tuple(found)

    def component_columns(self, name: str) -> tuple[int, ...]:
        """Return the ascending positions of a component's predictors, named in any order."""
        columns = self.positions(name)
        if len(set(columns)) < len(columns):
            raise ValueError(f"The component {name!r} names a predictor twice.")
        return tuple(sorted(columns))

    def _check_colons(self) -> None:
        """Refuse a name such as "a:b" beside "a" and "b", which would be their interaction's."""
        starts = {name.partition(":")[0] for name in self.names}
        for pieces in (name.split(":") for name in self.names if ":" in name):
            for k in range(1, len(pieces)):
                if pieces[k] in starts and ":".join(pieces[:k]) in self._positions:
                    raise ValueError(
                        f"The predictor name {':'.join(pieces)!r} could be taken for an "
                        "interaction of other predictors, whose names ':' joins. Rename the column."
                    )

    @cached_property
    def _most_pieces(self) -> int:
        """The most parts into which colons divide a predictor's name."""
        return 1 + max(name.count(":") for name in self.names)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.names)}

    @cached_property
    def _sort_keys(self) -> list[tuple[str, ...]]:
        return [collation_key(name) for name in self.names]

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.predictors, self.columns)
