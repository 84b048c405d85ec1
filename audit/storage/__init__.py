"""The private cache, and the logs and keys that are kept beside it."""
