"""What a rule means: the values, the YAML file and the reference interpreter."""
