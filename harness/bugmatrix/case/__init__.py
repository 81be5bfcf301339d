"""Case files: finding them, and reading them without importing them."""
