"""From a user's table to a schema and slots: types, labels, times and blanks."""
