// Calls a tool through `writ serve`, in a run of its own: client.mts RUN TOOL ARGUMENTS
// It needs the npm package @modelcontextprotocol/client, and WRIT_TOKEN from `writ token create --runs`.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [run, name, args] = process.argv.slice(2);
const url = new URL("/mcp", process.env.WRIT_SERVER ?? "http://127.0.0.1:8377");
const headers = { Authorization: `Bearer ${process.env.WRIT_TOKEN}`, "Writ-Run": run };

const client = new Client({ name: "example", version: "1" }, { versionNegotiation: { mode: "auto" } });
await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }));

// Offer these to the model, and give it each result. A denial or a hold is a result that says why.
const { tools } = await client.listTools();
console.log(tools.map((tool) => tool.name).join(" "));

const result = await client.callTool({ name, arguments: JSON.parse(args ?? "{}") });
console.log(JSON.stringify(result.content));
process.exitCode = result.isError ? 2 : 0;
await client.close();
