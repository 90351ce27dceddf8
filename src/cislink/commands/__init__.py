"""Each analysis from its inputs to its folder of tables and plots, as the commands and the pipeline run it."""
