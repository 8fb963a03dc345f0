"""The agentbench command."""
