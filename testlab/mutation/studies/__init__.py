"""Studies of a kill matrix: subsumption, experiments and real faults."""
