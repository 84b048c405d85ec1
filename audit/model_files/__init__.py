"""Reading, writing and searching the files of models, and their receipts."""
