"""What was observed and what it means. Everything here is pure."""
