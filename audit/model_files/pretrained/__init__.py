"""Models of a pretrained learner as their libraries save them: folders, adapters and shards."""
