"""Files, frames and arrays to typed, coded columns, and predictions back to files."""
