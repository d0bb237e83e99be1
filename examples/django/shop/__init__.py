"""A shop whose merchants get webhooks. See examples/README.md."""
