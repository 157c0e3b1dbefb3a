"""Kill matrices, why a mutant lives, and studies of mutants."""
