"""What the product costs, measured beside a peer. docs/benchmarks.md gives the method."""
