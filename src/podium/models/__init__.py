"""Adapters from a `Request` to a `Reply`, one for each kind of model."""
