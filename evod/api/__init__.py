"""The Python API, on which the command line is built. `evod` itself exports its public names."""
