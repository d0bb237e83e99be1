"""Hookline, AsyncHookline and their scopes."""
