"""Feedforward networks as values: their wiring, the patterns they learn, and trained models."""
