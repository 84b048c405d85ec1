"""Training once more, as written and confined, and comparing the result with a file."""
