"""What the trained models know of an element, a gene and a pair."""
