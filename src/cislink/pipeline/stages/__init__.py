"""One module a stage; pipeline/stage.py says what they share."""
