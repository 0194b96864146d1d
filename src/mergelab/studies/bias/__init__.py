"""The regression-discontinuity estimate of tokenisation bias."""
