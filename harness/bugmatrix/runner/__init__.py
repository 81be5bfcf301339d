"""Running cells: an environment and its jobs in, measurements out."""
