"""Tests of interactions on rows that played no part in finding them."""
