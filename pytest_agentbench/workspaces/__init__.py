"""Trees, worktrees, snapshots, and running a test suite."""
