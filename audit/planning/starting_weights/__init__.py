"""Finding weights that a user's learner does not draw from its seed."""
