"""Reading experiments: status, winners, fronts and ancestry. No user's code is imported."""
