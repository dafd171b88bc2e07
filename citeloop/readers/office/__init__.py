"""Word and PowerPoint, and the archive and drawings that they share with Excel."""
