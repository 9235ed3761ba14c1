"""Moving a network's weights: one loop (`Run`), and a small class a solver.

Only `settings` can be imported without loading the compiler.
"""
