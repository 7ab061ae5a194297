"""TEMPORARY: former names, until every folder has been ported."""

from .fit import Fit as Model  # noqa
from ..design import Unknown  # noqa
