"""Backpropagation, with one replicate in each SIMD lane."""
