"""Running a process under limits."""
