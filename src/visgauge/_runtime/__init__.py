"""How work is run: workers, clusters, compiled kernels, and users' own code."""
