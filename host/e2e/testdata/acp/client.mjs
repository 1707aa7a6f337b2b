// Takes one turn with the TypeScript SDK's client, and then loads it on a new connection.
// The arguments are a folder and, to use a WebSocket in place of stdio, a URL and a token.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { createWebSocketStream } from "@agentclientprotocol/sdk/experimental/ws-client";

const [cwd, url, token] = process.argv.slice(1);

async function connect(work) {
  const child = url ? null : spawn("host", ["acp"], { stdio: ["pipe", "pipe", "inherit"] });
  const stream = child
    ? acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout))
    : createWebSocketStream(url, { protocols: [`bearer.${token}`] });
  const result = await acp
    .client({ name: "reef-test" })
    .onNotification("session/update", ({ params: { update } }) => {
      const shown = update.content?.text ?? update.title ?? update.status;
      if (shown) console.log(update.sessionUpdate, shown);
    })
    .onRequest("session/request_permission", ({ params }) => {
      console.log("asked", params.toolCall.title);
      return { outcome: { outcome: "selected", optionId: params.options.find((o) => o.kind === "allow_once").optionId } };
    })
    .connectWith(stream, async (agent) => {
      await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION });
      return work(agent);
    });
  child?.stdin.end();
  return result;
}

const sessionId = await connect(async (agent) => {
  const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] });
  const { stopReason } = await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text: "make it" }] });
  console.log("stopped", stopReason);
  return sessionId;
});

await connect(async (agent) => {
  const { sessions } = await agent.request("session/list", { cwd });
  console.log("listed", sessions[0].title);
  await agent.request("session/load", { sessionId, cwd, mcpServers: [] });
  console.log("loaded");
});
