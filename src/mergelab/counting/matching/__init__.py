"""Split patterns: how one is read and compiled, and where it lets text be cut."""
