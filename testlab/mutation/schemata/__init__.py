"""Mutant schemata: one program that holds every mutant."""
