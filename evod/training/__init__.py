"""Backpropagation, with one replicate in each SIMD lane. A trial is a pure function."""
