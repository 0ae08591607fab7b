"""Benchmarks of minent and its peers. See `python -m bench --help` and docs/benchmarks.md."""
