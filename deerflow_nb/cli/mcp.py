"""The verb that lists, adds, removes and tests MCP servers."""

from typing import Any
from urllib.parse import urlsplit

from deerflow_nb import background
from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.mcp import McpServer, parse, server_entries
from deerflow_nb.errors import ConfigError, UsageError
from deerflow_nb.mcp import catalog
from deerflow_nb.views.text import printable, table


def mcp_arguments(parser: Parser) -> None:
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("list", help="show the servers, without starting any")
    add = actions.add_parser("add", help="add NAME URL, or add NAME -- COMMAND ARGUMENT ...")
    add.add_argument("name")
    add.add_argument("target", nargs="+", help="a URL, or `--` and then a command with its arguments")
    add.add_argument("--sse", action="store_true", help="the URL speaks SSE, not streamable HTTP")
    add.add_argument("--env", action="append", default=[], metavar="NAME=VALUE", help="for a command")
    add.add_argument("--header", action="append", default=[], metavar="NAME=VALUE", help="for a URL")
    add.add_argument("--allow", action="append", default=[], metavar="TOOL", help="run it without asking")
    actions.add_parser("remove", help="remove one of your own servers").add_argument("name")
    actions.add_parser("test", help="start servers and list their tools").add_argument("name", nargs="?")


def mcp(surface: Surface, options: Any) -> None:
    """List MCP servers, or: mcp add NAME URL | add NAME -- COMMAND | remove NAME | test [NAME]."""
    client = surface.client
    if options.action == "add":
        client.add_mcp_server(options.name, _entry(options))
        print(printable(f"Saved in {client.mcp_files()[0]}. Try it with: mcp test {options.name}"))
    elif options.action == "remove":
        client.remove_mcp_server(options.name)
        print(printable(f"Removed `{options.name}` from {client.mcp_files()[0]}."))
    elif options.action == "test":
        _test(client, options.name)
    else:
        _list(client)


def _entry(options: Any) -> dict[str, Any]:
    first, *rest = options.target
    if first.startswith(("http://", "https://")):
        if rest or options.env:
            raise UsageError("A URL takes no arguments and no --env. Send a key with --header NAME=VALUE.")
        entry = {"type": "sse" if options.sse else "http", "url": first, "headers": _pairs(options.header)}
    elif options.header or options.sse:
        raise UsageError("--header and --sse need a URL that starts with http:// or https://.")
    else:
        entry = {"type": "stdio", "command": first, "args": rest, "env": _pairs(options.env)}
    return {key: value for key, value in (entry | {"allow": options.allow}).items() if value}


def _pairs(words: list[str]) -> dict[str, str]:
    if not all(word.find("=") > 0 for word in words):
        raise UsageError("Write --env and --header as NAME=VALUE, such as --env 'TOKEN=$MY_TOKEN'.")
    return dict(word.split("=", 1) for word in words)


def _list(client: DeerFlowClient) -> None:
    servers = client.config.mcp_servers
    rows = [(name, server.type, _place(server), _state(server)) for name, server in servers.items()]
    print(table(rows, ["name", "type", "where", ""]) if rows else "No MCP servers. See: mcp add --help")
    files = [f"Set in {path}" for path in client.mcp_files() if server_entries(path)]
    if lines := [*files, *_left_out(client).values()]:
        print(printable("\n".join(["", *lines])))


def _place(server: McpServer) -> str:
    """As written, and without the arguments or the URL's path, where keys go."""
    written = str(server.written.get("command" if server.type == "stdio" else "url") or "")
    if server.enabled and "://" in written:
        return urlsplit(server.url or written).netloc.rpartition("@")[2]
    return written.partition("://")[0].partition(" ")[0]


def _state(server: McpServer) -> str:
    if not server.enabled:
        return "off"
    listing = catalog.remembered(server)
    return "not started yet" if listing is None else f"{len(listing)} tool(s)"


def _left_out(client: DeerFlowClient) -> dict[str, str]:
    """Why each server that a file names is not in force."""
    config, reasons = client.config, {}
    own, *others = client.mcp_files()
    for path in (*others, own):
        for name, entry in server_entries(path).items():
            if name in config.mcp_servers and (path == own or config.mcp_servers[name].written == entry):
                continue
            waiting = f"MCP server `{name}` in {path} is not approved. To use it, run: trust"
            reasons[name] = next(iter(parse({name: entry}, config.environment)[1]), waiting)
    return reasons


def _test(client: DeerFlowClient, name: str | None) -> None:
    from deerflow_nb.mcp.hub import shared_hub

    # Only the servers in force: one that an unapproved folder names is never among them.
    servers, left_out = client.config.mcp_servers, _left_out(client)
    if name and name not in servers:
        raise UsageError(printable(left_out.get(name, f"There is no MCP server `{name}`. See: mcp list")))
    if name and not servers[name].enabled:
        raise UsageError(f"`{name}` is switched off. Set its `enabled` to true.")
    chosen = [servers[name]] if name else [server for server in servers.values() if server.enabled]
    problems = [] if name else list(left_out.values())
    if not chosen and not problems:
        print("No MCP servers are switched on. See: mcp add --help")
    for server in chosen:
        tools, failed = background.wait_for(shared_hub().check(server))
        problems += failed
        if not failed:
            rows = [(t.name, "asks first" * t.asks, " ".join(t.description.split())[:70]) for t in tools]
            print(printable(f"`{server.name}` works, with {len(tools)} tool(s)."))
            print(table(rows, ["tool", "", ""]), end="\n\n")
    if problems:
        raise ConfigError(printable("\n".join(dict.fromkeys(problems))))
