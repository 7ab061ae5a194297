"""Narrows a free forest's sets of predictors to the few on which to grow the model.

A component of a forest that may use any set says little about what its set is worth, since other
sets would make up for much of it. So the sets are narrowed in steps, and rough forests judge them.
"""

import math
from dataclasses import replace

from .choice import Choice, Field
from .prices import Terms, doublings
from .scouts import Scouts
from .stand_ins import entangled, replaceable

_LENIENT, _STRICT = Terms(luck=0.1, is_dense=True), Terms(luck=0.9, doubling=0.03)

# A model is close to the free forest if it loses less than this share of the stake for each
# doubling that it saves, or than so many standard errors.
_CLOSE, _NOISE = 0.01, 2.4
_ONE_PAGE = 24

# The share of the stake that doing without all interactions may lose, if that is within the noise.
# Dropping some of them may lose in proportion.
_AFFORDABLE = 0.03

# A budget is used up if fewer places than this are left. Up to so many other choices are then made.
_SPARE_PLACES, _MOST_RIVALS = 3, 4


def narrowed(scouts: Scouts, budget: int) -> Choice:
    """Choose the sets of a model of at most `budget` components."""
    choices = [_choice_among(scouts, scouts.candidates, budget)]
    if scouts.free.params.max_components is None or budget - choices[0].size >= _SPARE_PLACES:
        return choices[0]
    spare = replaceable(scouts.candidates)
    if not spare:
        return choices[0]
    sets = [part.columns for part in scouts.candidates.parts]
    counts = {math.ceil(len(spare) * (k + 1) / _MOST_RIVALS) for k in range(_MOST_RIVALS)}
    for count in sorted(counts):
        others = list(filter(set(spare[:count]).isdisjoint, sets))
        choices.append(_choice_among(scouts, scouts.field(scouts.free, others), budget))
    return min(choices, key=lambda choice: scouts.shortfall(choice.sets)[0])


def _choice_among(scouts: Scouts, candidates: Field, budget: int) -> Choice:
    """Choose generously among sets of the free forest, and then well after growing anew."""
    generous = min(2 * budget, budget + 20) + 5
    sets = candidates.choose(_LENIENT, generous).sets
    choice = _smallest_close(scouts, scouts.field(scouts.grow(sets), sets), budget)
    return _disentangled(scouts, choice, budget)


def _smallest_close(scouts: Scouts, field: Field, budget: int) -> Choice:
    """Choose the sets that stand out, and then double them until the free forest is no better.

    With correlated predictors fewer sets do than stand out, so the first try is one page at most.
    Within a budget that the user has set, a place costs nothing.
    """
    is_frugal = scouts.free.params.max_components is None
    terms = _STRICT if is_frugal else replace(_STRICT, doubling=0)
    strict, lenient = field.choose(terms, budget), field.choose(_LENIENT, budget)
    if strict.has_a_crowd():
        strict = field.choose(replace(terms, is_dense=True), budget)
    choice = strict.of_size(min(strict.size, _ONE_PAGE)) if is_frugal else strict
    while choice.size < lenient.of_size(budget).size:
        loss, spread = scouts.shortfall(choice.sets)
        allowed = _CLOSE * (doublings(budget) - doublings(choice.size)) * is_frugal
        if choice.size < strict.size:
            larger = strict.of_size(min(2 * choice.size, strict.size))
        else:
            # The 7 make room for a set of three with its subsets.
            allowed, larger = max(allowed, _NOISE * spread), lenient.of_size(2 * choice.size + 7)
        if loss <= allowed or larger.size <= choice.size:
            break
        choice = larger
    return choice


def _disentangled(scouts: Scouts, choice: Choice, budget: int) -> Choice:
    """Drop the interactions of correlated predictors, if a forest does about as well without them.

    If two predictors are correlated, a forest puts part of their main effects into their pair. No
    coefficient can move that back, so only growing without the pair shows whether it is needed.
    """
    field = choice.field
    doubtful = set(entangled(field))
    if doubtful.isdisjoint(choice.sets):
        return choice
    others = [part for part in field.parts if part.columns not in doubtful]
    rival = Field.of(field.source, others, regrows=True).choose(choice.prices.terms, budget)
    rival = rival.of_size(min(rival.size, choice.size))
    loss, spread = scouts.shortfall(rival.sets, choice.sets)
    before, after = (sum(len(columns) > 1 for columns in c.sets) for c in (choice, rival))
    return rival if loss <= min(_NOISE * spread, _AFFORDABLE * (1 - after / before)) else choice
