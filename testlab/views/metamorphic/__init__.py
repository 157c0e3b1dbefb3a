"""Paths, groups, relations and suspicious lines."""
