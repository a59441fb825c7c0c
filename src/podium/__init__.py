"""Podium: which language model is best at your task, is the gap real, and what did it cost?"""
