"""Real bug reports, run on the versions that matter."""
