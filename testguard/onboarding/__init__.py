"""Adopting TestGuard: a first plan, CI files, a key, and a check of the machine."""
