"""Finds the texts nearest to a question: chunks, their vectors, and the search among them."""
