"""What the harness and a pack both know of a machine: its locks, its limits and its devices.

It uses the standard library alone, is valid on Python 3.6, and imports nothing of the harness.
"""
