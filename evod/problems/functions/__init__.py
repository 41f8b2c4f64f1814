"""A function of the user's own, and the genomes that it can be given."""
