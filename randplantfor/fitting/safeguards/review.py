"""Puts R's choice among a pruning's candidates to the safeguards."""

from collections.abc import Callable

import numpy as np

from ..selection import Scored
from . import constant, read_back, tolerance


def reviewed(
    scored: Scored, select: str, reads_back: Callable[[int], bool]
) -> tuple[Scored, int, tuple[str, ...]]:
    """Return the candidates, the one to take, and the departures. Without any, these are R's."""
    theirs = scored.choice(select)
    if len(scored.folds) < 2 or np.isnan(scored.means[theirs]):
        return scored, theirs, ()
    extended, sound = constant.with_constant(scored), scored
    while True:
        by_rule = sound.choice(select) if np.isnan(sound.means[theirs]) else theirs
        chosen = tolerance.tightened(sound, by_rule, extended.errors[0, -1])
        # The best candidate is the yardstick of any new choice.
        involved = {chosen} if chosen == theirs else {chosen, by_rule, sound.best}
        unsound = list(filter(reads_back, involved))
        if len(unsound) in (0, np.count_nonzero(~np.isnan(sound.means))):
            break
        sound = sound.without(unsound)

    departures = [read_back.DEPARTURE] * (by_rule != theirs)
    if constant.is_idle(extended, chosen):
        extended = extended.without(np.flatnonzero(np.isnan(sound.means)).tolist())
        return extended, len(scored.taus), (*departures, constant.DEPARTURE)
    departures += [tolerance.DEPARTURE] * (chosen != by_rule)
    return sound if departures else scored, chosen, tuple(departures)
