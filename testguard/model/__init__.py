"""Frozen data in the domain's words. Nothing here does I/O."""
