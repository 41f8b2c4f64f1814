"""What networks are asked to learn: the papers' tasks, and users' tables."""
