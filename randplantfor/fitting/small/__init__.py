"""Small models: sets of predictors are chosen on rough forests, and a forest is grown on them.

`procedure` has the steps in order. These words recur:

set
    The predictors of a component. An *idle* one has no true effect.
rough forest
    One of few families and splits, grown by `Scouts` only to compare sets. The *free* one may use
    any set.
field
    The components of one forest, as they compete for a place in the model.
gain
    What a component takes off the out-of-bag loss, in squared standard errors.
luck
    The gain that choosing among many sets would show even if all were idle.
stake
    The loss against which a gain counts as large or small. See `evidence.stake_of`.
price
    What a component must gain to be chosen. `Terms` say how high prices are.
"""

from .procedure import small_model

__all__ = ["small_model"]
