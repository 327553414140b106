"""Analyses of datasets and of methods, as in Borji et al., IEEE TIP 2015."""
