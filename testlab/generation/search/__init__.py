"""Tests without a solver: guessed, evolved, shrunk and finished."""
