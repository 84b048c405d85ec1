"""From the blocks of a document to a PDF."""
