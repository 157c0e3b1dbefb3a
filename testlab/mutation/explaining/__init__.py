"""Why a test does or does not kill a mutant."""
