"""From files of tests in C to the columns of a matrix."""
