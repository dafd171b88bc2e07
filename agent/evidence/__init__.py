"""The numbered text that a run has shown its model."""
