"""The ledger of requests for erasure, the models made since, and their certificates."""
