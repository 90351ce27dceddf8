"""Activity and link strength, on a scale that compares across samples."""
