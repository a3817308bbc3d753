"""The adapter for the HTTP API."""
