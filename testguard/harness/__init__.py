"""Which files are product, test or harness, and what a change to a runner's configuration means."""
