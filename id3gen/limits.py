"""The largest inputs that id3gen takes. docs/limits.md lists them for users."""

RULE_FILE_BYTES = 256 * 2**20
RULES = 500_000
YAML_NESTING = 16
COLUMNS = 20_000
LABELS = 10_000
CELL_CHARACTERS = 1_000_000
