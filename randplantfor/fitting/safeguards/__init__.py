"""Tests that find R's model unsound, and what is done instead. See docs/safeguards.md.

Each module deals with one fault of R's procedure. A *departure* is the sentence that tells the user
what was changed. A *z* is a mean over the rows, divided by its standard error.
"""
