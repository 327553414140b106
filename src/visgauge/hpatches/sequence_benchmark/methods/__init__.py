"""The methods to score: what they give, where they are found, and how features are matched."""
