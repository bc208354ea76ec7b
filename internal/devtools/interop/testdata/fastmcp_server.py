"""A FastMCP server with FastMCP's in-memory authorization server, which approves every login."""

from fastmcp import FastMCP
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from serving import add_test_routes, open_listener, serve_app


class RecordingProvider(InMemoryOAuthProvider):
    """Records the type of each grant that it serves."""

    def __init__(self, **options):
        super().__init__(**options)
        self.grants = []

    async def exchange_authorization_code(self, client, authorization_code):
        tokens = await super().exchange_authorization_code(client, authorization_code)
        self.grants.append("authorization_code")
        return tokens

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        tokens = await super().exchange_refresh_token(client, refresh_token, scopes)
        self.grants.append("refresh_token")
        return tokens


listener, origin = open_listener()
provider = RecordingProvider(
    base_url=origin,
    required_scopes=["notes"],
    client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=["notes"]),
    revocation_options=RevocationOptions(enabled=True),
)
server = FastMCP("notes", auth=provider)


@server.tool
def whoami() -> str:
    return "ada"


add_test_routes(server, provider)
serve_app(server.http_app(), listener, origin)
