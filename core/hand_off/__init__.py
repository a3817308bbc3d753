"""Handing a question to an expert, and their reply back to the asker."""
