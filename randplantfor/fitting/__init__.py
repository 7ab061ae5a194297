"""Growing, pruning, coarsening and tuning, and `rpf`, which chains them."""
