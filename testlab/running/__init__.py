"""The one way to run C. Start at `runner.py`."""
