"""What a client sends to `gocore shell`, `mcp` and `dap` in a short session."""

import json
from typing import Any

Requests = list[tuple[str, dict[str, Any]]]


def _shell(expression: str) -> str:
    return f"analyze\nbt\nup\nlocals\ngoroutines\nwaits\nprint {expression}\n"


def _mcp(expression: str) -> str:
    requests: Requests = [("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}})]
    for name in ("analyze", "goroutines", "waits", "requests"):
        requests.append(("tools/call", {"name": name, "arguments": {}}))
    requests.append(("tools/call", {"name": "print", "arguments": {"expression": expression}}))
    return "".join(
        json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"
        for number, (method, params) in enumerate(requests)
    )


def _dap(expression: str) -> str:
    # A client learns ids and references from the answers, but the server counts them from 1.
    requests: Requests = [
        *((name, {}) for name in ("initialize", "launch", "configurationDone", "threads")),
        ("stackTrace", {"threadId": 1}),
        *(("scopes", {"frameId": number}) for number in range(1, 9)),
        ("evaluate", {"expression": expression}),
        *(("variables", {"variablesReference": number}) for number in range(1, 40)),
        ("disconnect", {}),
    ]
    bodies = (
        json.dumps({"seq": number, "type": "request", "command": name, "arguments": arguments})
        for number, (name, arguments) in enumerate(requests, 1)
    )
    return "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)


def session(command: str, expression: str) -> str:
    """The standard input for a command, which is empty unless it serves a client."""
    scripts = {"shell": _shell, "mcp": _mcp, "dap": _dap}
    return scripts[command](expression) if command in scripts else ""
