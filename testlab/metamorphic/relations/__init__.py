"""Metamorphic relations: how they are written, checked and judged."""
