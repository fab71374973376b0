"""The stages as a CI platform calls them: resolve, execute, judge."""
