"""Scores against fine-mapped eQTLs."""
