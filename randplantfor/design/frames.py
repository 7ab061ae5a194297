"""A frame, array or dictionary of any library, seen as named columns."""

import copy
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Mask
from ..messages import counted, listing, suggestion
from .columns import Column, read_column
from .factors import some_rows
from .limits import MAX_ROWS, MAX_SPARSE_CELLS, check_limit

# Taking one column out of a pandas frame costs as much as copying thousands of numbers. Converting
# the frame as a whole is quicker up to this many rows, and from this many columns on.
_FEW_ROWS, _MANY_COLUMNS = 1000, 5
_STORED_INDEX = re.compile(r"__index_level_\d+__")


class Table:
    """Named columns, each read only when it is asked for.

    Parameters
    ----------
    labels : iterable
        The columns' labels. Their text is their name, so 0 and "0" are the same column.
    fetch : callable
        Returns the values of the column with a given label.
    n_rows : int
    index : pandas.Index, optional
        The row labels, if the data have any.
    fetch_numbers : callable, optional
        Does the work of `numbers`, given the positions of the columns.

    Attributes
    ----------
    kept : ndarray of bool or None
        The caller's rows that the table shows, `n_rows` in number. None for all.
    """

    def __init__(
        self,
        labels: Iterable[Any],
        fetch: Callable[[Any], Any],
        n_rows: int,
        index: "pd.Index[Any] | None" = None,
        fetch_numbers: Callable[[list[int]], NDArray[Any] | None] | None = None,
    ) -> None:
        check_limit(n_rows, MAX_ROWS, "The table", "rows", "Use a sample of them.")
        given = list(labels)
        self.names = [label if type(label) is str else _name(label) for label in given]
        self.n_rows = n_rows
        self.index = index
        self.kept: Mask | None = None
        self._labels = dict(zip(self.names, given, strict=True))
        self._fetch, self._fetch_numbers = fetch, fetch_numbers

    def require(self, names: Sequence[str]) -> None:
        """Raise an error unless each name belongs to exactly one column."""
        if absent := [name for name in names if name not in self._labels]:
            raise ValueError(
                f"The data have no column {listing(absent)}. {suggestion(absent[0], self._labels)}"
            )
        if len(self._labels) < len(self.names):
            counts = Counter(self.names)
            if repeated := [name for name in dict.fromkeys(names) if counts[name] > 1]:
                raise ValueError(
                    f"The column name {listing(repeated)} is repeated. Give each column its own."
                )

    def column(self, name: str, as_levels: bool = False) -> Column:
        """Read a column whose name has passed `require`."""
        return self.shown(read_column(name, self._fetch(self._labels[name]), as_levels))

    def numbers(self, names: Sequence[str]) -> NDArray[Any] | None:
        """Read columns whose names have passed `require` as one matrix, which may be the caller's.

        Return None unless all of them hold numbers, and this is quicker than `column` for each.
        """
        if self._fetch_numbers is None or self.kept is not None or not names:
            return None
        positions = {name: j for j, name in enumerate(self.names)}
        return self._fetch_numbers([positions[name] for name in names])

    def row_labels(self) -> "pd.Index[Any]":
        """Return the caller's labels of the table's rows, or else number them from 0."""
        if self.index is None:
            return pd.RangeIndex(self.n_rows)
        return self.index if self.kept is None else self.index[self.kept]

    def shown(self, column: Column) -> Column:
        """Reduce a column of all the caller's rows to those of the table."""
        return column if self.kept is None else some_rows(column, self.kept)

    def renamed(self, names: Sequence[str]) -> "Table":
        """Give the columns these names, by position."""
        self.require(self.names)
        table = copy.copy(self)
        table.names = list(names)
        table._labels = dict(zip(names, self._labels.values(), strict=True))
        return table

    def only(self, rows: Mask) -> "Table":
        """Hide all but some of the caller's rows."""
        table = copy.copy(self)
        table.kept, table.n_rows = rows, int(rows.sum())
        return table


def read_table(data: Any, array_names: Sequence[str] | None = None) -> Table:
    """Wrap the caller's data. An array's columns are `array_names`, or else x1, x2, ..."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame):
        return _from_pandas(data)
    if isinstance(data, np.ndarray):
        return _from_array(data, array_names)
    if isinstance(data, pd.Series):
        return _from_series(data, array_names)
    # This comes before the test for dictionaries, because SciPy's dok_array is one.
    if hasattr(data, "toarray"):
        cells = int(np.prod(data.shape, dtype=np.int64))
        check_limit(cells, MAX_SPARSE_CELLS, "The sparse matrix", "cells", "Leave factors as text.")
        return _from_array(data.toarray(order="F"), array_names)
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, Sequence) and _is_record(data):
        return _from_records([data])
    if isinstance(data, list | tuple):
        if data and all(map(_is_record, data)):
            return _from_records(data)
        return _from_array(np.array(data, dtype=object), array_names)
    return _from_other_library(data, array_names)


def _from_other_library(data: Any, array_names: Sequence[str] | None) -> Table:
    import narwhals as nw

    if isinstance(data, nw.DataFrame):
        return read_table(data.to_native(), array_names)
    frame = nw.from_native(data, pass_through=True)
    pyarrow = nw.dependencies.get_pyarrow()
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("The data are a lazy frame. Call its collect() first.")
    if pyarrow and isinstance(data, pyarrow.RecordBatch):
        return read_table(pyarrow.table(data))
    if isinstance(frame, nw.DataFrame):
        # What was the index of a pandas frame is stored among the columns.
        notes = getattr(data.schema, "pandas_metadata", None) if hasattr(data, "schema") else None
        stored = [name for name in frame.columns if name in (notes or {}).get("index_columns", ())]
        index = data.select(stored).to_pandas().index if stored else None
        labels = [
            k for k in frame.columns if k not in stored and not _STORED_INDEX.fullmatch(str(k))
        ]
        return Table(labels, frame.get_column, len(frame), index)
    if (names := getattr(data, "column_names", getattr(data, "columns", None))) is not None:
        return _from_mapping({name: data[name] for name in names})
    if hasattr(data, "__array__"):
        return _from_array(np.asarray(data), array_names)
    raise TypeError(
        "The data must be a data frame, a 2-D array or a dictionary of columns, "
        f"not {type(data).__name__}."
    )


def read_vector(values: Any, table: Table, role: str = "y") -> Column:
    """Read the outcome, or another argument with a value for each row of the caller's table."""
    if isinstance(values, str):
        raise TypeError(
            f"y must hold the outcome's values, not the text {listing([values])}. "
            'To name a column, use a formula such as "y ~ ." and the data.'
        )
    if isinstance(values, Mapping) or hasattr(values, "columns"):
        frame = read_table(values)
        if len(frame.names) != 1:
            raise ValueError(f"{role} has {len(frame.names)} columns, but a model takes one.")
        column, index = frame.column(frame.names[0]), frame.index
    else:
        column = read_column(_name(getattr(values, "name", None)) or role, values)
        index = values.index if isinstance(values, pd.Series) else None
    n_rows = table.n_rows if table.kept is None else len(table.kept)
    if len(column.values) != n_rows:
        raise ValueError(
            f"{role} has {counted(len(column.values), 'value')}, "
            f"but the predictors have {counted(n_rows, 'row')}."
        )
    _check_pairing(table.index, index, role, "the predictors")
    return table.shown(column)


def _name(label: Any) -> str:
    if isinstance(label, tuple):
        return "_".join(filter(None, map(_name, label)))
    return "" if pd.api.types.is_scalar(label) and pd.isna(label) else str(label)


def _from_pandas(frame: pd.DataFrame) -> Table:
    numbers = partial(_numbers_of_frame, frame)
    return Table(frame.columns.tolist(), frame.__getitem__, len(frame), frame.index, numbers)


def _numbers_of_frame(frame: pd.DataFrame, positions: list[int]) -> NDArray[Any] | None:
    n_rows, width = frame.shape
    if n_rows > _FEW_ROWS or len(positions) < max(_MANY_COLUMNS, width / 2):
        return None
    is_number = [isinstance(t, np.dtype) and t.kind in "fiub" for t in frame.dtypes.tolist()]
    if not all(is_number[j] for j in positions):
        return None
    if positions == list(range(width)):
        return frame.to_numpy(np.float64)
    if all(is_number):
        return frame.to_numpy(np.float64)[:, positions]
    return frame.take(positions, axis=1).to_numpy(np.float64)


def _numbers_of_array(array: NDArray[Any], positions: list[int]) -> NDArray[Any] | None:
    # A subclass, such as a masked array, needs the care of `read_column`.
    is_plain = type(array) is np.ndarray and array.dtype.kind in "fiub"
    return array if is_plain and positions == list(range(array.shape[1])) else None


def _from_array(array: Any, names: Sequence[str] | None) -> Table:
    if array.dtype.names and array.ndim == 1:
        return Table(array.dtype.names, array.__getitem__, len(array))
    if array.ndim != 2:
        raise ValueError(
            f"The data must have rows of equal length and columns, but their shape is {array.shape}"
            ". Reshape your data: reshape(-1, 1) makes one column and reshape(1, -1) one row; "
            "in pandas, frame[[name]] and frame.iloc[[i]] do."
        )
    n_rows, width = array.shape
    if names is None:
        names = [f"x{j + 1}" for j in range(width)]
    elif len(names) != width:
        raise ValueError(
            f"The array has {counted(width, 'column')}, but the model needs {len(names)}: "
            f"{listing(names, 10)}."
        )
    positions = {name: j for j, name in enumerate(names)}
    numbers = partial(_numbers_of_array, array)
    return Table(names, lambda name: array[:, positions[name]], n_rows, None, numbers)


def _from_series(series: "pd.Series[Any]", names: Sequence[str] | None) -> Table:
    """Take a series as one row if its labels name the model's columns, or else as a column."""
    if names is None:
        return _from_pandas(series.to_frame(_name(series.name) or "x1"))
    if len(names) == 1 and series.name is not None and _name(series.name) == names[0]:
        return _from_pandas(series.to_frame())
    if len(names) == 1 and series.name is None and names[0] not in series.index:
        return _from_pandas(series.to_frame(names[0]))
    return _from_records([series], pd.Index([0 if series.name is None else series.name]))


def _is_record(row: Any) -> bool:
    """Tell a row that names its values: a dictionary, a named tuple, a database's row."""
    return hasattr(row, "_asdict") or (hasattr(row, "keys") and not hasattr(row, "columns"))


def _from_records(rows: Sequence[Any], index: "pd.Index[Any] | None" = None) -> Table:
    records = [row._asdict() if hasattr(row, "_asdict") else dict(row) for row in rows]

    def fetch(label: Any) -> Any:
        return np.fromiter((record.get(label) for record in records), object, len(records))

    labels = dict.fromkeys(label for record in records for label in record)
    return Table(labels, fetch, len(records), index)


def _from_mapping(data: Mapping[Any, Any]) -> Table:
    columns = {
        label: values if pd.api.types.is_list_like(values) or hasattr(values, "type") else [values]
        for label, values in data.items()
    }
    if any(isinstance(values, Mapping | set) for values in columns.values()):
        raise TypeError("Each column of a dictionary must be a list, an array or a series.")
    lengths = {len(values): label for label, values in columns.items()}
    if len(lengths) > 1:
        found = ", ".join(f"{label!r} has {length}" for length, label in lengths.items())
        raise ValueError(f"The columns differ in their number of values: {found}.")
    indexes = [(label, v.index) for label, v in columns.items() if isinstance(v, pd.Series)]
    for label, index in indexes[1:]:
        _check_pairing(indexes[0][1], index, repr(label), repr(indexes[0][0]))
    first = indexes[0][1] if indexes else None
    return Table(columns, columns.__getitem__, next(iter(lengths), 0), first)


def _check_pairing(
    rows: "pd.Index[Any] | None", other: "pd.Index[Any] | None", subject: str, reference: str
) -> None:
    """Refuse labels that say that pairing by position would mix up the rows."""
    if rows is None or other is None or rows.equals(other):
        return
    codes = rows.append(other).factorize(use_na_sentinel=False)[0]
    first, second = codes[: len(rows)], codes[len(rows) :]
    if np.array_equal(np.sort(first), np.sort(second)) and not np.array_equal(first, second):
        raise ValueError(
            f"The index of {subject} has the same labels as that of {reference}, in another order. "
            "Rows are paired by position: align them with .loc[index], or pass .to_numpy() if "
            "the positions are right."
        )
