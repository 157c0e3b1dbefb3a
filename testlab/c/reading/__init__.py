"""From the text of a C file to its typed tree. `c/unit.py` runs the stages."""
