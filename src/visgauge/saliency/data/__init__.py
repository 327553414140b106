"""From users' folders and pixels to pairs of an 8-bit map and a binary mask."""
