"""Reading and writing files: images, paths, outputs and downloads."""
