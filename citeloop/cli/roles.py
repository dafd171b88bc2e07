"""One role a process, for deployments. The roles are loaded by name, since they stand above us."""

import click

from citeloop.cli import options
from citeloop.cli.terminal import print_json
from citeloop.errors import ConfigurationError
from citeloop.service_packages import import_service, require_unhidden
from citeloop.settings import Settings, variable_name


@click.command()
@options.listen_options
def api() -> None:
    """Serve the HTTP API alone, on port 8000 by default."""
    settings = _role_settings("redis_url", "chroma_url")
    import_service("api.serve").serve(settings)


@click.command()
@click.option("--queue", type=click.Choice(["queries", "ingest"]), required=True)
@options.model_option
@options.data_option
def worker(queue: str) -> None:
    """Run one queue's worker alone."""
    settings = _role_settings("redis_url", "chroma_url")
    require_unhidden("agent")
    import_service("workers.serve").serve(settings, queue)


@click.command()
@click.option(
    "--transport", type=click.Choice(["stdio", "sse", "http"]), default="stdio", show_default=True
)
@click.option("--print-config", is_flag=True, help="Print the block to paste into an MCP client.")
@options.listen_options
@options.data_option
def mcp(transport: str, print_config: bool) -> None:
    """Serve the documents to MCP clients."""
    settings = options.current_settings()
    if settings.chroma_url:  # Without one, the server's own refusal says to set it.
        options.refuse_unused_url(mcp)
    if print_config:
        print_json(import_service("mcp_server.client_config").client_config(settings))
    else:
        import_service("mcp_server.serve").serve(settings, transport)


@click.command()
@options.listen_options
@options.service_options
def ui() -> None:
    """Serve the web page alone, on port 8501 by default.

    It talks to the service at --url, or else to the folder's running stack.
    """
    from citeloop.cli.status import read_status
    from citeloop.ui.serve import serve

    settings = options.current_settings()
    url = settings.url or read_status(settings).api_url
    if not url:
        raise ConfigurationError(
            f"No service is running for {settings.data}. Run `citeloop up`, which serves the "
            "page too, or name a service with --url."
        )
    serve(settings.replace(url=url))


@click.command()
@options.model_option
@options.listen_options
def model() -> None:
    """Serve the built-in model alone, on port 8080 by default."""
    from citeloop.stack.model_server import serve

    serve(options.current_settings())


def _role_settings(*required: str) -> Settings:
    settings = options.current_settings()
    if missing := [variable_name(name) for name in required if not getattr(settings, name)]:
        raise ConfigurationError(
            f"A single role starts no servers. Set {' and '.join(missing)}, "
            "or run everything with `citeloop up`."
        )
    return settings
