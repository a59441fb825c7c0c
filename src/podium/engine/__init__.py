"""Runs trials: the journal, limits, retries and cost."""
