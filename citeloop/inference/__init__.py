"""Gets pretrained models into the cache, in a form that runs without torch."""
