"""One reader per report format."""
