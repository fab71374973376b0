"""The runners of Go."""
