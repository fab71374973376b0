"""One reader per language, each turning source into the same shape."""
