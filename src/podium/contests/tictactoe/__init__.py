"""Tic-tac-toe and its larger kin: following rules and reading a board, head to head."""
