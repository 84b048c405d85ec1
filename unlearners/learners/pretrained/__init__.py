"""Networks of `transformers` and `timm` that start from a published or local base."""
