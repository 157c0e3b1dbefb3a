"""A control-flow graph beside its source."""
