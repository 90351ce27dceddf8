"""RNA and accessibility in the same cells, for scE2G."""
