"""Each module has `run()`, which yields tables. `python -m benchmarks` writes them to docs/figures/."""
