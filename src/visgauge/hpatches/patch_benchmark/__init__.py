"""The patch benchmark: verification, matching and retrieval."""
