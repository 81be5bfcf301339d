"""Adding results to a record without losing any that it has."""
