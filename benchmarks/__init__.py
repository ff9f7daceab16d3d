"""Benchmarks. A suite is a module here with a function `run(bench)`."""
