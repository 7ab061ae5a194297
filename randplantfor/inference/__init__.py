"""What takes further fits of a model: stability, and tests of interactions."""
