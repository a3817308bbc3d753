"""MCP over streamable HTTP, without sessions, so that any replica can serve any request."""

import logging
from functools import partial
from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import ValidationError

from bot.mcp.tools import IS_DATA, TOOLS
from bot.web.calls import Calls
from bot.web.errors import WebError, invalid
from bot.web.guard import caller_of

_INSTRUCTIONS = f"Refdesk holds the company's documents, and gives the user only those that they may read. {IS_DATA}"
_READ_ONLY = types.ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)


def create_transport(calls: Calls) -> StreamableHTTPSessionManager:
    """Return what serves MCP's requests while it runs. It must be behind the guard, which checks token and origin."""
    # Its warnings quote what a caller has sent.
    logging.getLogger("mcp").setLevel(logging.ERROR)
    # The SDK's server of plain functions would pass over an argument that it does not know.
    server = Server(
        "refdesk",
        title="Refdesk",
        version=version("refdesk"),
        instructions=_INSTRUCTIONS,
        on_list_tools=partial(_list_tools, _described_tools()),
        on_call_tool=partial(_call_tool, calls),
    )
    return StreamableHTTPSessionManager(server, stateless=True, json_response=True)


def _described_tools() -> list[types.Tool]:
    return [
        types.Tool(
            name=name,
            title=tool.title,
            description=f"{tool.description} {IS_DATA}",
            input_schema=tool.takes.model_json_schema(),
            output_schema=tool.gives.model_json_schema(mode="serialization"),
            annotations=_READ_ONLY,
        )
        for name, tool in TOOLS.items()
    ]


async def _list_tools(tools: list[types.Tool], *_: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=tools)


async def _call_tool(
    calls: Calls, context: ServerRequestContext[Any], asked: types.CallToolRequestParams
) -> types.CallToolResult:
    """Run a tool, and give its result both as structured content and as JSON text. An error is for the model."""
    if not (tool := TOOLS.get(asked.name)):
        raise MCPError(types.INVALID_PARAMS, f"There is no such tool. The tools are {', '.join(TOOLS)}.")
    assert context.request is not None
    try:
        arguments = tool.takes.model_validate(asked.arguments or {})
    except ValidationError as error:
        return _failure(invalid(error.errors()))
    try:
        result = await tool.run(calls, caller_of(context.request), arguments)
    except WebError as error:
        return _failure(error)
    text = types.TextContent(type="text", text=result.model_dump_json())
    return types.CallToolResult(content=[text], structured_content=result.model_dump(mode="json"))


def _failure(error: WebError) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=str(error))], is_error=True)
