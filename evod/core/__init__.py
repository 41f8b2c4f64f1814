"""What every layer shares: settings, trials, and the seam between the engine and a problem."""
