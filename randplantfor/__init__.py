"""Random Planted Forests."""
