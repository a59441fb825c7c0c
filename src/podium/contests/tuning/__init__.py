"""What `podium tune` returns and shows."""
