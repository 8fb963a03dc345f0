"""`python -m pytest_agentbench` is the `agentbench` command."""

from pytest_agentbench.cli import main

main()
