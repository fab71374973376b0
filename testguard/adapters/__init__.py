"""The interfaces that an ecosystem fills, and the registry through which the core finds the ecosystems."""
