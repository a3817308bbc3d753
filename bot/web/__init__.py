"""What the HTTP API and MCP share: who is calling, the limits on a request, the queue and the server."""
