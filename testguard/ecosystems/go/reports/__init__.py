"""What the `go` command writes."""
