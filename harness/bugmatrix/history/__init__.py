"""The records of many cases, laid out along the releases of each package."""
