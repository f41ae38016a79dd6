"""How a generator learns: its faces, batches, losses and loop."""
