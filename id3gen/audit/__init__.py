"""Review rules: findings, statistics on new data, differences and the report."""
