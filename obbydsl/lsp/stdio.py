"""Keeps a conversation on standard output safe from stray prints."""

import os
import sys
from typing import BinaryIO


def private_output() -> BinaryIO:
    """The real standard output. From now on, all else that is printed goes to standard error."""
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return output
