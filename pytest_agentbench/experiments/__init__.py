"""Finding and loading what users write, and planning a run of it."""
