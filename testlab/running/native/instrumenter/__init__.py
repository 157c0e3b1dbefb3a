"""Write a unit again, with steps and checks. Start at `instrumenter.py`."""
