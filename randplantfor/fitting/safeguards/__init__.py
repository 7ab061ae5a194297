"""Tests that find R's model unsound, and what is done instead."""
