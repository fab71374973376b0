"""The stages, as the library offers them. None prints or exits, and one that returns a `Result` never raises."""
