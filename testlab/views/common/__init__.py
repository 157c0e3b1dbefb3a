"""What all views share: templates, widgets, figures and the look of C code."""
