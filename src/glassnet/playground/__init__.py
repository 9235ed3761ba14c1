"""A page on which to build a network and watch it learn, and the local server behind it.

The server holds all of a tab's state, as one immutable `State`. The page sends an action, and
draws the reply. `session` is the place to start reading.
"""
