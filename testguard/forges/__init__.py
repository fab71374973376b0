"""GitHub and GitLab: events, approvals and publishing."""
