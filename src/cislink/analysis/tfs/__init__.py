"""TF activity and networks, from the affinities of elements."""
