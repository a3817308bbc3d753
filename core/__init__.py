"""The access rule, storage, search and answers. Knows no chat platform and no export format."""
