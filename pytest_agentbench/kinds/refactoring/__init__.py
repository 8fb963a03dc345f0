"""Is this refactoring correct? Four checks answer, with no model and no person."""
