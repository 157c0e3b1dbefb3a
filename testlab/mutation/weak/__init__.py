"""Weak mutation: compare states soon after the change, and stop the run there."""
