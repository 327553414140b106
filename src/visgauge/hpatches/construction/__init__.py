"""Building a patch dataset from image sequences, by the steps of Balntas et al., CVPR 2017."""
