"""From models' stored outputs to each attack's score for each run."""
