"""The change that flows through the stages: its commits, its diff as each suite sees it, and what to replay."""
