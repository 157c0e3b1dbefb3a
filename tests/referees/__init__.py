"""Plain, slow and independent ways to get the right answer, and makers of random C."""
