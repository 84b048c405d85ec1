"""From the settings to a plan: all that decides the result, checked and hashed."""
