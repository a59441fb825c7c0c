"""The quiz: everyone answers the same questions, and the gaps are tested."""
