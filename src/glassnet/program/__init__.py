"""A graph of operations on vectors, and the passes that run, differentiate and store it."""
