"""How large a level's text, and the work of building it, may be."""

MAX_FILE_BYTES = 32_000_000
MAX_FILES = 256
MAX_NESTING = 64
"""Of brackets, of lists, of imports, and of blocks and calls together."""

MAX_EXPRESSION_DEPTH = 100
MAX_NUMBER = 1e18
MAX_LIST_ITEMS = 100_000
MAX_TEXT_LENGTH = 10_000
MAX_NAME_LENGTH = 1000
MAX_STEPS = 2_500_000
"""Steps of work in building a level, beyond one for each character of its text."""
