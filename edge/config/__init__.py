"""The node's config: its schema, and reading it as people type it."""
