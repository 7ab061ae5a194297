"""Runs the safeguards on R's choice among a pruning's candidates."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..selection import Scored
from . import constant, few_rows, read_back, tolerance


def reviewed(
    scored: Scored, select: str, reads_back: Callable[[int], bool]
) -> tuple[Scored, int, tuple[str, ...]]:
    """Return the candidates, the place of the one to take, and the departures.

    If there is no departure, the candidates and the choice are R's.
    """
    theirs = scored.choice(select)
    if len(scored.folds) < 2 or np.isnan(scored.means[theirs]):
        return scored, theirs, ()

    @cache
    def fault(place: int) -> str:
        if reads_back(place):
            return read_back.DEPARTURE
        return few_rows.DEPARTURE if few_rows.rests_on_few(scored, place) else ""

    extended, sound = constant.with_constant(scored), scored
    # Testing a candidate is costly. So only those that decide the choice are tested, and it is made
    # again without the unsound ones.
    while True:
        by_rule = sound.choice(select) if np.isnan(sound.means[theirs]) else theirs
        chosen, *rivals = tolerance.tightened(sound, by_rule, extended.errors[0, -1])
        # A choice other than R's also rests on the candidates that it was compared with.
        involved = {chosen} if chosen == theirs else {chosen, by_rule, sound.best, *rivals}
        unsound = list(filter(fault, involved))
        if len(unsound) in (0, np.count_nonzero(~np.isnan(sound.means))):
            break
        sound = sound.without(unsound)

    departures = [fault(theirs)] if by_rule != theirs else []
    if constant.is_idle(extended, chosen):
        extended = extended.without(np.flatnonzero(np.isnan(sound.means)).tolist())
        return extended, len(scored.taus), (*departures, constant.DEPARTURE)
    if chosen != by_rule:
        departures.append(tolerance.DEPARTURE)
    return sound if departures else scored, chosen, tuple(departures)
