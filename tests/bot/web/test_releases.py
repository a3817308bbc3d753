"""The programs that users wrote against a release's API and MCP tools keep working."""

from tests.support.company import ANN
from tests.support.release import RELEASES


def fields(schema, path, schemas):
    """Yield the path of each field of a JSON schema, with "!" after those that it requires."""
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    for inner in [*schema.get("anyOf", []), *filter(None, [schema.get("items")])]:
        yield from fields(inner, path, schemas)
    for name, inner in schema.get("properties", {}).items():
        yield f"{path}.{name}{'!' * (name in schema.get('required', []))}"
        yield from fields(inner, f"{path}.{name}", schemas)


def offered(web):
    described = web.http.get("/openapi.json").json()
    for route, methods in described["paths"].items():
        for method, operation in methods.items():
            yield (name := f"route {method.upper()} {route}")
            replies = {status: each for status, each in operation["responses"].items() if status < "300"}
            for part, body in ({"request": operation.get("requestBody", {})} | replies).items():
                for content in body.get("content", {}).values():
                    yield from fields(content["schema"], f"{name} {part}", described["components"]["schemas"])
    for tool in web.with_client(ANN, lambda client: client.list_tools()).tools:
        yield f"tool {tool.name}"
        for part, schema in (("input", tool.input_schema), ("output", tool.output_schema or {})):
            yield from fields(schema, f"tool {tool.name} {part}", schema.get("$defs"))


def test_routes_tools_and_their_fields_are_only_ever_added(web):
    """A line of `web.txt` is never removed. A new one is a promise to keep it."""
    now, promised = set(offered(web)), set((RELEASES / "web.txt").read_text().splitlines())
    assert sorted(promised - now) == [], "These were released, and must stay."
    assert sorted(now - promised) == [], "Add these to web.txt."
