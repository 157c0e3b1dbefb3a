"""Which variables a test should check."""
