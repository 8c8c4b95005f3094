"""Solvers and random scenes for benchmarks/soundness.py. Nothing here imports the product."""
