"""Decides whether a reply is right."""
