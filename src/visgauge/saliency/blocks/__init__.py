"""Building blocks that SaliencyCut, the analyses and the models share."""
