"""Each sample's expression, and predicting it from TF affinities."""
