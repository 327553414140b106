"""Running saliency models, and training those that learn."""
