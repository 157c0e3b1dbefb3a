"""Paths, groups of similar paths, and the search for inputs that take them."""
