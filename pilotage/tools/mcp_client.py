"""The tools of MCP servers, as typed Python functions. The SDK is imported only when a server is named."""

import inspect
import json
import keyword
import logging
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from string import Template
from typing import Any

from pilotage.config import McpSettings
from pilotage.records.policies import Tool

MAX_TOOLS = 200
_TYPES: dict[str, Any] = {"string": str, "integer": int, "number": float, "boolean": bool}
_TYPES |= {"array": list[Any], "object": dict[str, Any]}
_DESCRIPTION_CHARS = 300
_IDLE_STREAM_SECONDS = 300


class ServerLost(ConnectionError):
    """The server did not start, died or hung. The run stops, and resuming starts the server anew."""


class McpServers:
    """Each is started when a plan first needs to know its tools, and kept until closed."""

    def __init__(self, own: Mapping[str, McpSettings] | None = None) -> None:
        self._own = dict(own or {})
        self._open: dict[tuple[str, Path], _Server] = {}

    def tools(self, named: Mapping[str, McpSettings], root: Path, timeout: float) -> list[Tool]:
        found = []
        for name, settings in (self._own | dict(named)).items():
            if (name, root) not in self._open or self._open[name, root].is_lost:
                self._open[name, root] = _Server(name, settings, root, timeout)
            found += self._open[name, root].tools
        return found

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


class _Server:
    def __init__(self, name: str, settings: McpSettings, root: Path, timeout: float) -> None:
        from anyio.from_thread import start_blocking_portal
        from mcp import Client, StdioServerParameters, stdio_client

        logging.getLogger("mcp").setLevel(logging.CRITICAL)
        self._name, self._stack, self.is_lost = name, ExitStack(), False
        self._complaints = self._stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        self._portal = self._stack.enter_context(start_blocking_portal())
        try:
            reach: Any
            if settings.url:
                reach = self._remote(settings, timeout)
            else:
                env = {key: os.path.expandvars(value) for key, value in settings.env.items()}
                program, *arguments = settings.command
                reach = stdio_client(
                    StdioServerParameters(command=program, args=arguments, env=env, cwd=root), self._complaints
                )
            client = Client(reach, read_timeout_seconds=timeout)
            self._client = self._stack.enter_context(self._portal.wrap_async_context_manager(client))
            listed = [tool for tool in self._listed() if settings.tools is None or tool.name in settings.tools]
        except Exception as error:  # the SDK lets those of its transports through, in groups
            raise self._lost("did not start", error) from None
        if len(listed) > MAX_TOOLS:
            raise self._lost(f"has over {MAX_TOOLS} tools", ValueError("name those that you need under `tools`"))
        self.tools = [
            Tool(self._function(tool), bool(tool.annotations and tool.annotations.read_only_hint)) for tool in listed
        ]

    def close(self) -> None:
        with suppress(Exception):  # one that died fails again while it is taken down
            self._stack.close()

    def _remote(self, settings: McpSettings, timeout: float) -> Any:
        """The SDK follows no redirect to another site, so only this one gets the headers."""
        import httpx2
        from mcp.client.streamable_http import streamable_http_client

        async def note_refusal(response: httpx2.Response) -> None:
            if response.status_code in (401, 403):
                self._complaints.write(f"It answers {response.status_code}. Check its `headers`.\n")

        headers = {name: _header(name, value) for name, value in settings.headers.items()}
        limits = httpx2.Timeout(timeout, read=max(timeout, _IDLE_STREAM_SECONDS))
        http = httpx2.AsyncClient(headers=headers, timeout=limits, event_hooks={"response": [note_refusal]})
        self._stack.enter_context(self._portal.wrap_async_context_manager(http))
        return streamable_http_client(settings.url, http_client=http)

    def _listed(self) -> list[Any]:
        tools, cursor = [], None
        for _ in range(MAX_TOOLS if self._client.server_capabilities.tools else 0):
            page = self._portal.call(partial(self._client.list_tools, cursor=cursor))
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        return tools

    def _function(self, tool: Any) -> Callable[..., Any]:
        properties, required = tool.input_schema.get("properties") or {}, tool.input_schema.get("required") or ()
        keys = {_identifier(key): key for key in sorted(properties, key=lambda key: key not in required)}

        def function(**given: Any) -> Any:
            named = {keys[name]: value for name, value in given.items()}
            return self._call(
                tool, {key: value for key, value in named.items() if value is not None or key in required}
            )

        parameters = [
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=_type(properties[key]))
            for name, key in keys.items()
        ]
        parameters = [each if keys[each.name] in required else each.replace(default=None) for each in parameters]
        function.__name__ = _identifier(f"{self._name}_{tool.name}")
        function.__doc__ = " ".join((tool.description or "").split())[:_DESCRIPTION_CHARS]
        function.__annotations__ = {each.name: each.annotation for each in parameters}
        signature = inspect.Signature(parameters, return_annotation=Any if tool.output_schema else str)
        function.__signature__ = signature  # type: ignore[attr-defined]
        return function

    def _call(self, tool: Any, arguments: dict[str, Any]) -> Any:
        from mcp import ConnectionClosedError, MCPError, RequestTimeoutError

        try:
            result = self._portal.call(self._client.call_tool, tool.name, arguments)
        except Exception as error:
            is_refusal = isinstance(error, MCPError) and not isinstance(
                error, ConnectionClosedError | RequestTimeoutError
            )
            if is_refusal or type(error) is RuntimeError:  # the second: a result that fails its own schema
                raise
            raise self._lost(f"did not answer {tool.name}", error) from None
        text = "\n".join(map(_text, result.content)) or (
            json.dumps(data) if (data := result.structured_content) else ""
        )
        if result.is_error:
            raise RuntimeError(text)
        return result.structured_content if tool.output_schema else text

    def _lost(self, what: str, error: BaseException) -> ServerLost:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        self._complaints.seek(0)
        last_words = " ".join("".join(dict.fromkeys(self._complaints))[-300:].split())
        self.is_lost = True
        self.close()
        return ServerLost(
            f"The MCP server {self._name} {what}: {error or type(error).__name__}. {last_words}\n"
            f"Mend or remove [mcp.{self._name}] in the settings, then resume."
        )


def _header(name: str, written: str) -> str:
    """With its variables filled in. No error shows the value, which is likely a secret."""
    template = Template(written)
    if unset := [each for each in template.get_identifiers() if not os.environ.get(each)]:
        raise ValueError(f"its header {name} needs the environment variable {unset[0]}, which is not set")
    value = template.safe_substitute(os.environ).strip()
    if not (value.isascii() and value.isprintable()):
        raise ValueError(f"its header {name} holds a line break, or a character that is not ASCII")
    return value


def _text(part: Any) -> str:
    inner = getattr(part, "resource", part)
    return str(getattr(inner, "text", getattr(inner, "uri", f"[{part.type} left out]")))


def _identifier(text: str) -> str:
    name = re.sub(r"\W|^(?=\d)|^$", "_", text, flags=re.ASCII)
    return name + ("_" if keyword.iskeyword(name) else "")


def _type(schema: Any) -> Any:
    kind = schema.get("type") if isinstance(schema, dict) else None
    return _TYPES.get(kind) or Any if isinstance(kind, str) else Any
