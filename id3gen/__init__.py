"""Learn decision rules from a table and compile them to verified Python and SQL."""
