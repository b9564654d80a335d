"""Benchmarks; scripts/bench runs one."""
