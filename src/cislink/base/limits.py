"""The largest inputs that cislink accepts. docs/limits.md states them for users."""

ELEMENTS = 10_000_000
SAMPLES = 20_000
MOTIFS = 20_000
MOTIF_LENGTH = 200
LINE_CHARACTERS = 1 << 26
WINDOW = 50_000_000
COORDINATE = (1 << 32) - 1
SPREADSHEET_BYTES = 1 << 25
