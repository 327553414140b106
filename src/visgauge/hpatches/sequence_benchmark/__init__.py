"""The full-sequence benchmark: matching accuracy, homography estimation and repeatability."""
