"""Each runner has a module. What they have in common is in `shared`."""
