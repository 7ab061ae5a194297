"""Models in R's .rds files."""
