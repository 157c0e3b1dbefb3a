"""Suites as files. Every form is read into, and written from, a list of records: one a call."""
