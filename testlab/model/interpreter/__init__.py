"""Run C on terms: on one test, or on all inputs at once. Start at `interpreter.py`."""
