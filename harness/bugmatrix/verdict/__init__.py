"""Outcomes, symptoms, and the verdict that they give together. Everything here is pure."""
