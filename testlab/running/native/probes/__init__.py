"""What can be added to instrumented code, to observe a run."""
