"""What a change does to the tests, from source alone."""
