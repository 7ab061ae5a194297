from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Ints: TypeAlias = NDArray[np.int32]
_Offsets: TypeAlias = NDArray[np.int64]
_Progress: TypeAlias = Callable[[float], None] | None
_Form: TypeAlias = Mapping[int, Sequence[int]]
_Request: TypeAlias = Sequence[tuple[Sequence[int], _Form]]
# sets, offsets, lower, upper and weights
_BoxSums: TypeAlias = tuple[_Ints, _Offsets, _Ints, _Ints | None, _Floats]

OPEN: int
USES_AVX2: bool
MAX_PURIFIED_ORDER: int

class Grower:
    def __init__(
        self,
        cells: _Ints,
        has_missing: Sequence[bool],
        outcome: _Floats,
        n_classes: int,
        params: Any,
        constraints: Sequence[Sequence[int]],
        seeds: NDArray[np.uint64],
        checkpoints: Sequence[int],
        max_rounds: int,
        /,
    ) -> None: ...
    def extend(
        self,
        n_families: int,
        n_rounds: int,
        nthreads: int,
        progress: _Progress,
        judge: Callable[[], None] | None = None,
        /,
    ) -> None: ...
    def in_bag(self) -> NDArray[np.uint8]: ...
    def sums(self, checkpoint: int, /) -> _Floats: ...
    def release(self, nthreads: int, /) -> None: ...
    def forget(self, checkpoint: int, /) -> None: ...
    def places(self) -> _Ints: ...
    def history(self, n_rounds: int, /) -> tuple[_Offsets, _Ints, _Floats, _Floats]: ...

def fast_grower(
    cells: _Ints,
    outcome: _Floats,
    weights: _Floats | None,
    offset: _Floats | None,
    inner_folds: _Ints,
    settings: Any,
    seeds: NDArray[np.uint64],
    in_bag: NDArray[np.uint8],
    checkpoints: Sequence[int],
    max_rounds: int,
    /,
) -> Grower: ...
def lineage(
    offsets: _Offsets, splits: _Ints, steps: _Floats, roots: _Floats, delete_leaves: bool, /
) -> tuple[_Ints, NDArray[np.bool_], _Ints]: ...
def leaves(
    offsets: _Offsets,
    splits: _Ints,
    steps: _Floats,
    roots: _Floats,
    delete_leaves: bool,
    n_cells: _Ints,
    factors: Sequence[int],
    places: _Ints,
    /,
) -> tuple[_BoxSums, _Ints]: ...
def corners(sums: Any, n_cells: _Ints, /) -> _BoxSums: ...
def locate(cuts: Sequence[_Floats], columns: _Floats, nthreads: int, /) -> _Ints: ...
def reported(scores: _Floats, n_classes: int, /) -> _Floats: ...
def variances(
    scores: _Floats, n_classes: int, nthreads: int, /, weights: _Floats | None = None
) -> _Floats: ...

class OutOfBag:
    def __init__(
        self, in_bag: NDArray[np.uint8], rows: NDArray[np.uint32], factors: _Floats, /
    ) -> None: ...
    def mean_and_gap(self, halves: _Floats, /) -> _Floats: ...

class Evaluator:
    def __init__(self, sums: Any, n_cells: _Ints, /) -> None: ...
    def each(self, cells: _Ints, which: _Ints, n_classes: int, nthreads: int, /) -> _Floats: ...
    def total(
        self, cells: _Ints, which: _Ints, unknown: NDArray[np.bool_] | None, nthreads: int, /
    ) -> _Floats: ...

class Purifier:
    def __init__(
        self,
        trees: Any,
        families: _Ints,
        n_families: int,
        cells: _Ints,
        n_cells: _Ints,
        nthreads: int,
        /,
        weights: _Floats | None = None,
    ) -> None: ...
    def sets(self) -> list[list[int]]: ...
    def own_cuts(self, predictors: Sequence[int], /) -> list[_Ints]: ...
    def corners(self, components: _Request, nthreads: int, /) -> _BoxSums: ...
    def values(
        self,
        components: _Request,
        oob: OutOfBag | None,
        nthreads: int,
        progress: _Progress,
        /,
    ) -> tuple[_Floats, _Floats]: ...
    def form_values(
        self,
        sets: Sequence[Sequence[int]],
        forms: Sequence[Sequence[_Form]],
        nthreads: int,
        progress: _Progress,
        /,
    ) -> _Floats: ...
