// Runs oidc-provider, and on another port an MCP server that accepts only its tokens.
// The tool whoami names the user. For the tests, the MCP server also has
//
//   GET  /tokens  the grants that the provider has served, and how many of its
//                 access and refresh tokens it would still accept
//   POST /expire  revokes every access token
import { once } from "node:events";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import Provider, { errors } from "oidc-provider";

async function startServer() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return [server, `http://127.0.0.1:${server.address().port}`];
}
const [login, issuer] = await startServer();
const [api, origin] = await startServer();
const resource = `${origin}/mcp`;
const metadata = "/.well-known/oauth-protected-resource/mcp";

const provider = new Provider(issuer, {
  features: {
    registration: { enabled: true },
    deviceFlow: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo(_, indicator) {
        if (indicator !== resource) throw new errors.InvalidTarget();
        return { scope: "notes", audience: resource };
      },
    },
  },
});
provider.use(async (ctx, next) => {
  await next();
  ctx.set("Content-Security-Policy", "style-src 'unsafe-inline'"); // its pages import a web font
});

const grants = [];
const issued = { AccessToken: [], RefreshToken: [] };
provider.on("grant.success", (ctx) => grants.push(ctx.oidc.params.grant_type));
provider.on("access_token.saved", ({ jti }) => issued.AccessToken.push(jti));
provider.on("refresh_token.saved", ({ jti }) => issued.RefreshToken.push(jti));

async function listValidTokens(kind) {
  const tokens = await Promise.all(issued[kind].map((value) => provider[kind].find(value)));
  return tokens.filter((token) => token?.isValid);
}

async function serveMCP(req, res) {
  const token = await provider.AccessToken.find(req.headers.authorization?.replace("Bearer ", ""));
  if (token?.aud !== resource || !token.scopes.has("notes")) {
    return res.writeHead(401, { "WWW-Authenticate": `Bearer resource_metadata="${origin}${metadata}"` }).end();
  }
  if (req.method !== "POST") return res.writeHead(405).end();
  const server = new McpServer({ name: "notes", version: "1.0.0" });
  server.registerTool("whoami", {}, () => ({ content: [{ type: "text", text: token.accountId }] }));
  const transport = new StreamableHTTPServerTransport({});
  await server.connect(transport);
  await transport.handleRequest(req, res);
}

login.on("request", provider.callback());
api.on("request", async (req, res) => {
  const sendJSON = (value) => res.setHeader("Content-Type", "application/json").end(JSON.stringify(value));
  switch (req.url) {
    case "/mcp":
      return serveMCP(req, res);
    case metadata:
      return sendJSON({ resource, authorization_servers: [issuer], scopes_supported: ["notes"] });
    case "/tokens":
      return sendJSON({ grants, access: (await listValidTokens("AccessToken")).length, refresh: (await listValidTokens("RefreshToken")).length });
    case "/expire":
      return sendJSON(await Promise.all((await listValidTokens("AccessToken")).map((token) => token.destroy())));
    default:
      return res.writeHead(404).end();
  }
});
console.log(`listening at ${origin}`);
