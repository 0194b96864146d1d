"""Split patterns: how one is read, compiled and run, and where it lets text be cut."""
