"""Sentences and numbers that the PDF, the terminal and the tables share."""
