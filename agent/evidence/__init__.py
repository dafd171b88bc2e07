"""The numbered text that a run has shown its model, and the choice of what to show."""
