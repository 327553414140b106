"""Small numerical tools that both benchmarks use."""
