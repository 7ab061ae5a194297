"""The ways to and from R: its .rds files, and a comparison with a running R."""
