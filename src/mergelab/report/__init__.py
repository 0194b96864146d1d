"""What a section of the report is made of, and how figures are drawn."""
