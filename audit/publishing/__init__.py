"""Writing and signing a report's folder. No torch."""
