// A server and an authorization server on the TypeScript SDK, which approves every login as the user ada.
// It listens on the loopback port in the first argument (0 selects a free one), and has the routes that
// provider.mjs describes.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { InvalidGrantError, InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { getOAuthProtectedResourceMetadataUrl, mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const lifetimeSeconds = 3600;

// Adds rotating refresh tokens and revocation to the SDK's provider, whose access tokens are in this.tokens.
class RefreshingProvider extends DemoInMemoryAuthProvider {
  grants = [];
  refreshTokens = new Map();

  async exchangeAuthorizationCode(client, code) {
    const response = await super.exchangeAuthorizationCode(client, code);
    return this.addRefreshToken("authorization_code", response);
  }

  async exchangeRefreshToken(client, refreshToken, _scopes, resource) {
    const grant = this.refreshTokens.get(refreshToken);
    if (grant?.clientId !== client.client_id) throw new InvalidGrantError("Unknown refresh_token");
    this.refreshTokens.delete(refreshToken);
    const token = randomUUID();
    const expiresAt = Date.now() + lifetimeSeconds * 1000;
    this.tokens.set(token, { ...grant, token, expiresAt, resource: resource ?? grant.resource });
    const response = { access_token: token, token_type: "bearer", expires_in: lifetimeSeconds };
    return this.addRefreshToken("refresh_token", response);
  }

  // The base class throws a plain Error for an unknown token, which the middleware reports as status 500.
  async verifyAccessToken(token) {
    if (!this.tokens.has(token)) throw new InvalidTokenError("Unknown access token");
    return super.verifyAccessToken(token);
  }

  async revokeToken(_client, { token }) {
    this.tokens.delete(token);
    this.refreshTokens.delete(token);
  }

  addRefreshToken(grantType, response) {
    const refreshToken = randomUUID();
    this.refreshTokens.set(refreshToken, this.tokens.get(response.access_token));
    this.grants.push(grantType);
    return { ...response, refresh_token: refreshToken };
  }
}

const app = createMcpExpressApp();
const listener = app.listen(Number(process.argv[2]), "127.0.0.1");
await once(listener, "listening");
const origin = `http://127.0.0.1:${listener.address().port}`;
const resource = new URL("/mcp", origin);
const provider = new RefreshingProvider();

app.use(mcpAuthRouter({
  provider,
  issuerUrl: new URL(origin),
  resourceServerUrl: resource,
  scopesSupported: ["notes"],
}));
app.use("/mcp", requireBearerAuth({
  verifier: provider,
  requiredScopes: ["notes"],
  expectedResource: resource,
  resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(resource),
}));
app.post("/mcp", async (req, res) => {
  const server = new McpServer({ name: "notes", version: "1.0.0" });
  server.registerTool("whoami", {}, () => ({ content: [{ type: "text", text: "ada" }] }));
  const transport = new StreamableHTTPServerTransport({});
  await server.connect(transport);
  await transport.handleRequest(req, res, req.body);
});
app.all("/mcp", (_req, res) => res.sendStatus(405));
app.get("/tokens", (_req, res) => {
  res.json({ grants: provider.grants, access: provider.tokens.size, refresh: provider.refreshTokens.size });
});
app.post("/expire", (_req, res) => {
  provider.tokens.clear();
  res.json({});
});
console.log(`listening at ${origin}`);
