"""The contests. None imports another."""
