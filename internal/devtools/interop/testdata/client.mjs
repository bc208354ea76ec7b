// Usage: node client.mjs CALLS COMMAND [ARG...]
//
// An agent built on the official SDK: starts COMMAND, lists its tools, makes
// CALLS (a JSON array of tools/call parameters) and prints the results as JSON.
// Before a call to a tool that is not listed, it prints "waiting" on stderr and
// waits for the server to announce it.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [calls, command, ...args] = process.argv.slice(2);
const seen = { tools: [], results: [], progress: 0, errors: [] };

const client = new Client({ name: "interop", version: "1.0.0" });
client.onerror = (error) => seen.errors.push(error.message);
let changed;
client.setNotificationHandler(ToolListChangedNotificationSchema, () => changed?.resolve());
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

async function list() {
  changed = Promise.withResolvers();
  seen.tools = (await client.listTools()).tools;
}

await list();
for (const call of JSON.parse(calls)) {
  while (!seen.tools.some((tool) => tool.name === call.name)) {
    console.error("waiting");
    await changed.promise;
    await list();
  }
  seen.results.push(await client.callTool(call, undefined, { onprogress: () => seen.progress++ }));
}
await client.close();
console.log(JSON.stringify(seen));
