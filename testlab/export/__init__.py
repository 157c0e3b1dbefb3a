"""Tests as one C file that needs only a compiler. Start at `writing.py`."""
