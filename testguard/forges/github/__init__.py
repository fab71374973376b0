"""GitHub Actions, on github.com or an Enterprise Server."""
