// The official TypeScript client: `node client.cjs URL TOKEN`. It prints what it sees, as JSON lines.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const types = require("@modelcontextprotocol/sdk/types.js");

async function main([url, token]) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } } });
  const names = async () => (await client.listTools()).tools.map((tool) => tool.name);
  let asked = 0;
  client.setRequestHandler(types.ElicitRequestSchema, () => (asked++, { action: "accept", content: {} }));
  const changed = new Promise((told) => client.setNotificationHandler(types.ToolListChangedNotificationSchema, told));
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));

  const listed = await names();
  const results = [];
  for (const name of ["read", "ask"]) results.push((await client.callTool({ name })).content[0].text);
  console.log(JSON.stringify({ listed, results, asked }));
  await changed;
  console.log(JSON.stringify({ listed: await names() }));
  await client.close();
}

setTimeout(() => process.exit(1), 60000).unref();
main(process.argv.slice(2));
