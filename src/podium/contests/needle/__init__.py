"""Needle in a haystack: how much of its context a model can really use."""
