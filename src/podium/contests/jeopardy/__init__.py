"""Jeopardy: a full game, in which the model that knows what it does not know wins."""
