"""Teaching tools: one step of backpropagation in numbers, the classic demos and the studies."""
