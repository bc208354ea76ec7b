"""What the Python servers share: the socket, and the routes that provider.mjs describes."""

import socket
import sys

import uvicorn
from starlette.responses import JSONResponse


def open_listener():
    """Listens on the loopback port in the first argument (0 selects a free one), and returns (socket, origin)."""
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    return listener, f"http://127.0.0.1:{listener.getsockname()[1]}"


def add_test_routes(server, provider):
    """Adds /tokens and /expire, which use the grants, access_tokens and refresh_tokens of provider."""

    @server.custom_route("/tokens", methods=["GET"])
    async def get_token_stats(_request):
        return JSONResponse(
            {"grants": provider.grants, "access": len(provider.access_tokens), "refresh": len(provider.refresh_tokens)}
        )

    @server.custom_route("/expire", methods=["POST"])
    async def expire_access_tokens(_request):
        provider.access_tokens.clear()
        return JSONResponse({})


def serve_app(app, listener, origin):
    # Connections wait in the listener's backlog until uvicorn has started.
    print(f"listening at {origin}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run(sockets=[listener])
