"""rope, a refactoring library, as an agent: the baseline that needs no model."""
