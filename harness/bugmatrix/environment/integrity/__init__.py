"""Checking that the files of an environment are the ones that were published."""
