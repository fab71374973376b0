"""Writing, reading and signing bundles."""
