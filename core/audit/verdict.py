"""What an audit concludes."""

from enum import StrEnum


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"  # a face matches, or something could not be checked
    NOT_VERIFIED = "not verified"  # nothing was found, but by a recogniser that steers the anonymizer
