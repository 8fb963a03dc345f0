"""The `claude-code` agent: Anthropic's CLI, headless."""
