"""Training the learned score on a CRISPR screen."""
