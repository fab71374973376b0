"""What the readers of all languages share: the common shape of a test, syntax nodes, config files and scripts."""
