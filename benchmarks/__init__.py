"""Measures oraclust against its targets: `python -m benchmarks`."""
