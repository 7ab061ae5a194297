"""Our own growth: shrunk steps, on families that each leave out a fold."""

from .grow import grow, grow_ranked, with_marginals
from .ranks import Ranked
from .settings import with_defaults

__all__ = ["Ranked", "grow", "grow_ranked", "with_defaults", "with_marginals"]
