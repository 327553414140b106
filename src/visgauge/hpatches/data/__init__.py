"""The files of HPatches: patches, descriptors, splits and task lists."""
