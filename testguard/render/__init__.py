"""A result as text for people and other tools."""
