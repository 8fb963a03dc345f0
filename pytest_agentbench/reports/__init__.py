"""Statistics and rendering."""
