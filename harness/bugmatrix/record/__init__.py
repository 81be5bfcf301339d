"""The results that are committed beside a case."""
