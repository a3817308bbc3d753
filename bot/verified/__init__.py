"""Verified answers in chat: commands, forms, approving replies, reviews, and telling people of new answers."""
