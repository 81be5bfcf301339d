"""Choosing the versions of an environment: a spec in, a lock out."""
