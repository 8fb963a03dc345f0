"""Reading a test file in any language: its tests, their assertions, and their tables of data."""
