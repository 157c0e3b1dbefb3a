"""`Program`, how one is loaded, and what its runs show."""
