"""Choose inputs: the best ones for a fitted model, and the next ones to measure."""
