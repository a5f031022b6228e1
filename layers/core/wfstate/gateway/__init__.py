"""Turning an event into a call of an operation, and its outcome into a response or an error."""
