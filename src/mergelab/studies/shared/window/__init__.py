"""The tokens around a counterfactual's cutoff, which the window study judges and the bias study regresses on."""
