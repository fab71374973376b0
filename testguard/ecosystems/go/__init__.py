"""Go, tested with `go test`."""
