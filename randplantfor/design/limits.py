"""The stated limits on the size of data and formulas."""

MAX_ROWS = 2**31 - 1
MAX_PREDICTORS = 10_000
# Sparse data are made dense, at 8 bytes a cell.
MAX_SPARSE_CELLS = 250_000_000
MAX_LEVELS = 100_000
MAX_CLASSES = 100
MAX_FORMULA_LENGTH = 250_000
# formulaic's time and memory grow with the square of the terms that are written out.
MAX_FORMULA_TERMS = 1_000
MAX_FORMULA_DEPTH = 100

# Squared errors and their variances, which are fourth powers, stay within float64.
LARGEST_OUTCOME = 1e60
SMALLEST_OUTCOME = 1e-60


def check_limit(count: int, limit: int, subject: str, unit: str, advice: str) -> None:
    """Refuse a count above its limit."""
    if count > limit:
        raise ValueError(f"{subject} has {count:,} {unit}, but the limit is {limit:,}. {advice}")
