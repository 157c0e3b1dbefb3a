"""Files to read without a notebook: reports, and the exported course."""
