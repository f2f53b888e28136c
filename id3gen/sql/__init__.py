"""SQL engines: how each one spells things, and how to reach it."""
