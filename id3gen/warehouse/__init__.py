"""Training where the data lives: counts from SQL engines, and from files too large for memory."""
