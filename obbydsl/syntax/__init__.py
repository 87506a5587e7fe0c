"""Text to syntax tree, and text to tidy text."""
