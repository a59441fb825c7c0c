"""Grades saved answers, from a file or from a run, without calling a contestant."""
