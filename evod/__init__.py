"""Evolve small neural networks, repeatably, and keep every step in SQL."""
