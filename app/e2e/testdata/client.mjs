// Uses Millrace through the official MCP client, and prints each answer on a line.
// Usage: node client.mjs SDK_FOLDER URL TOKEN

const [sdk, url, token] = process.argv.slice(2);
const { Client } = await import(`${sdk}/dist/esm/client/index.js`);
const { StreamableHTTPClientTransport } = await import(`${sdk}/dist/esm/client/streamableHttp.js`);

const headers = { Authorization: `Bearer ${token}` };
const client = new Client({ name: "test", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit: { headers } }));

const print = (answer) => process.stdout.write(`${JSON.stringify(answer)}\n`) && answer;
const call = async (name, given) => print(await client.callTool({ name, arguments: given }));

print(await client.listTools());
await call("double", { n: 4 });
await call("double", { n: "many" });
await call("double", { n: 0 });
const { runId } = (await call("double", { n: 500 })).structuredContent;
const { items } = await (await fetch(`${url}/api/v1/approvals?run=${runId}`, { headers })).json();
await fetch(`${url}/api/v1/approvals/${items[0].id}`, { method: "POST", headers, body: '{"approved": true}' });
await call("getRun", { runId });
await call("getRun", { runId: "nothing" });
await call("private", {}).catch((error) => print(error.message));
await client.close();
