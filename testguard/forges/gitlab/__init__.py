"""GitLab CI, in a merge request's own pipeline or in a separate gate project."""
