"""What the tests, the corpus commands and the benchmarks share."""
