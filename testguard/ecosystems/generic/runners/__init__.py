"""The runners that fit any language."""
