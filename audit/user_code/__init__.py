"""Loading a user's code, and hashing all that it depends on."""
