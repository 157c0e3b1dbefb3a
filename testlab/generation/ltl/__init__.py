"""LTL: formulas, their atoms, and their truth on a run."""
