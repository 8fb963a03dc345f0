"""The `codex` agent: the real CLI, headless, behind the relay."""
