"""Question files: reading them, choosing from them, and putting a question to a model."""
