"""Run folders, freezes and seals."""
