"""The checkout's ignored files. Dependencies and build output come along into a copy, but never decide a pass."""
