"""Goals, breakpoints, LTL formulas and their verdicts."""
