"""Where documents come from: the data folder, and uploads."""
