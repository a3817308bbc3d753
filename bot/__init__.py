"""The conversation flow, and the chat adapters that translate for it."""
