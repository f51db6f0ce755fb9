// Takes a run from goal to receipt with the official TypeScript client: node client.mjs PACKAGES legacy|VERSION
import assert from "node:assert/strict"
import { createRequire } from "node:module"

const [packages, era] = process.argv.slice(2)
const require = createRequire(packages + "/")
const { Client } = require("@modelcontextprotocol/client")
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio")

const client = new Client(
  { name: "test", version: "0" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: era === "legacy" ? era : { pin: era } } },
)
const asked = []
client.setRequestHandler("elicitation/create", request => {
  asked.push(request.params.message)
  return { action: "accept", content: { approve: true } }
})
await client.connect(new StdioClientTransport({ command: "belay", args: ["mcp"], env: process.env }))

async function call(name, args) {
  const reply = await client.callTool({ name, arguments: args })
  assert.ok(!reply.isError, reply.content[0].text)
  return JSON.parse(reply.content[0].text)
}

assert.ok((await client.listTools()).tools.some(tool => tool.name === "workflow_run"))
let status = await call("belay_plan", { goal: "Fix the greeting", scope: ["src"], checks: ["grep -q good src/a.txt"] })
const run = status.id
assert.equal(status.state, "proposed")
assert.equal((await call("belay_approve", { run })).state, "paused")
assert.match(asked[0], /grep -q good src\/a\.txt/)
status = await call("belay_resume", { run })
while (status.state === "running") status = await call("belay_status", { run, wait: 30 })
assert.equal(status.state, "passed", status.reason)
assert.equal((await call("belay_finalize", { run })).state, "finalized")
assert.equal(asked.length, 3)
console.log(JSON.stringify(await call("belay_receipt", { run, format: "dsse" })))
await client.close()
