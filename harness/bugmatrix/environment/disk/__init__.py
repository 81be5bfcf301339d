"""Keeping the cache within its budget."""
