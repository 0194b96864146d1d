"""The efficiency study: vocabulary by script, and tokens a word."""
