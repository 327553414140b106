"""Telling a slip in the geometry, or in how points were saved, from a method that is merely bad.

Low scores prove nothing. A finding always rests on another reading of the input that fits far better. The matches are
weighed first, since that is nearly free, and images are read only where the matches give cause.
"""
