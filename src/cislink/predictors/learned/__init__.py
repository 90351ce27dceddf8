"""cislink's own score, trained on CRISPR screens after ENCODE-rE2G (Gschwind et al. 2023)."""
