"""Whether each sample looks sound, and what to do if it does not. docs/report.md gives the reasons for the ranges."""
