"""Nearest neighbours and rank counts among descriptors."""
