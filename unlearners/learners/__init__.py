"""The ways to train a model: ours, and a user's own."""
