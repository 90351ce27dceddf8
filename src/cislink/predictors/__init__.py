"""Trained scores on top of ABC and gABC: one feature engine, and the published ENCODE-rE2G and scE2G."""
