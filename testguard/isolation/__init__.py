"""Running untrusted commands: environment, home, sandbox, limits and services."""
