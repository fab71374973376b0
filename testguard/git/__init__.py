"""Reading a repository without changing it, and making copies to run in."""
