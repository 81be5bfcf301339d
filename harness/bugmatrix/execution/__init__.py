"""Which cells to run, and how their results stand against the records."""
