"""The tools that the model chooses among. Each returns an `Observation` of numbered evidence."""
