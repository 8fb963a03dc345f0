"""A folder per kind of experiment."""
