"""One Messages call that sees every file, and returns whole changed files through a forced tool."""
