"""Sources, the parquet corpus that they stream into, and its splits."""
