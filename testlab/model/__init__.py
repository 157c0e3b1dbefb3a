"""A model of C for Z3, and the bounded checker that asks it questions."""
