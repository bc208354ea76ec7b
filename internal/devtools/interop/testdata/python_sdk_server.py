"""A server and an authorization server on the Python SDK, which approves every login as the user ada."""

import secrets
import time

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.fastmcp import FastMCP
from mcp.shared.auth import OAuthToken
from serving import add_test_routes, open_listener, serve_app

LIFETIME_SECONDS = 3600


class MemoryProvider:
    """Implements OAuthAuthorizationServerProvider. The SDK's handlers validate clients, scopes and PKCE."""

    def __init__(self, resource):
        self.resource = resource
        self.grants = []
        self.clients = {}
        self.codes = {}
        self.access_tokens = {}
        self.refresh_tokens = {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code,
            client_id=client.client_id,
            scopes=params.scopes or [],
            expires_at=time.time() + LIFETIME_SECONDS,
            **params.model_dump(exclude={"scopes", "state"}),
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        del self.codes[authorization_code.code]
        if authorization_code.resource != self.resource:
            raise ValueError(f"resource is {authorization_code.resource}, expected {self.resource}")
        return self.issue_tokens("authorization_code", client, authorization_code.scopes)

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh_tokens.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        del self.refresh_tokens[refresh_token.token]
        return self.issue_tokens("refresh_token", client, scopes)

    async def load_access_token(self, token):
        return self.access_tokens.get(token)

    async def revoke_token(self, token):
        self.access_tokens.pop(token.token, None)
        self.refresh_tokens.pop(token.token, None)

    def issue_tokens(self, grant_type, client, scopes):
        access = AccessToken(token=secrets.token_hex(), client_id=client.client_id, scopes=scopes, subject="ada")
        refresh = RefreshToken(token=secrets.token_hex(), client_id=client.client_id, scopes=scopes)
        self.access_tokens[access.token] = access
        self.refresh_tokens[refresh.token] = refresh
        self.grants.append(grant_type)
        return OAuthToken(access_token=access.token, refresh_token=refresh.token, expires_in=LIFETIME_SECONDS)


listener, origin = open_listener()
provider = MemoryProvider(resource=f"{origin}/mcp")
server = FastMCP(
    "notes",
    auth_server_provider=provider,
    auth=AuthSettings(
        issuer_url=origin,
        resource_server_url=provider.resource,
        required_scopes=["notes"],
        client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=["notes"]),
        revocation_options=RevocationOptions(enabled=True),
    ),
)


@server.tool()
def whoami() -> str:
    return get_access_token().subject


add_test_routes(server, provider)
serve_app(server.streamable_http_app(), listener, origin)
