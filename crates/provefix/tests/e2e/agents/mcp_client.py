"""Makes the tool calls on standard input with the official MCP client, and prints what came back."""

from __future__ import annotations

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters, stdio_client


async def main() -> None:
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ))
    messages: list[str | None] = []

    async def note(progress: float, total: float | None, message: str | None) -> None:
        messages.append(message)

    async with Client(stdio_client(server)) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        results = [await client.call_tool(name, given, None, note) for name, given in json.load(sys.stdin)]
    answers = [result.model_dump(by_alias=True) for result in results]
    print(json.dumps({"tools": tools, "answers": answers, "progress": messages}))


asyncio.run(main())
