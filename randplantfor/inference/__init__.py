"""What takes further fits of a model: stability, confidence bands and tests of interactions."""
