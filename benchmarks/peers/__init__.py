"""What evod is measured against, each doing the same training."""
