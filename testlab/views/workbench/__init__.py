"""The workbench: edit a suite, and watch the score follow."""
