"""Growing, pruning, coarsening and tuning, and `chain.fit`, which runs them in turn."""
