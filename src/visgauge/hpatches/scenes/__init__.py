"""Sequences of whole images: reading them, making them from one photo, and annotating them with homographies."""
