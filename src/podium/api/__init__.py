"""Wiring: turns what a user asks for into models, a contest and a run."""
