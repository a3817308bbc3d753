"""The adapter for the Model Context Protocol."""
