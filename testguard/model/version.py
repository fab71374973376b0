"""The release, and the revision of the rules that evidence is bound to."""

VERSION = "1.0.0"

# Raise this when evidence collected under the earlier rules is no longer enough to decide.
RULES_REVISION = 1
