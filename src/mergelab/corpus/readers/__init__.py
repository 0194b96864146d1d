"""From users' files to documents. `finding`, `opening`, `formats` and `documents` are the steps, in that order."""
