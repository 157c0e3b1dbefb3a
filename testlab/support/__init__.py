"""What every layer needs: errors, processes and files, wording and set cover."""
