"""What a test gives and expects: the interface, values, tests and suites."""
