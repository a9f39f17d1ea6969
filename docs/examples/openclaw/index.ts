// Puts each tool call to `writ serve` before it runs. Whatever is not a clear answer blocks the call.

import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

type Call = { toolName: string; params: Record<string, unknown> };
type Context = { agentId?: string; sessionId?: string; sessionKey?: string };
type Answer = { do?: "proceed" | "ask" | "block"; reason?: string };
type Approval = { title: string; description: string; allowedDecisions: ("allow-once" | "deny")[] };
type Verdict = { block: true; blockReason: string } | { requireApproval: Approval } | undefined;
type Session = { sessionId?: string; spawnedBy?: string; spawnedCwd?: string; spawnedWorkspaceDir?: string };
type Runtime = {
  config: { current(): unknown };
  agent: {
    resolveAgentWorkspaceDir(config: unknown, agentId: string): string;
    session: { getSessionEntry(scope: { agentId?: string; sessionKey: string }): Session | undefined };
  };
};
type Api = {
  runtime?: Runtime;
  on(name: "before_tool_call", handler: (call: Call, context: Context) => Promise<Verdict>): void;
};

const env = process.env;
const untilde = (path: string): string => path.replace(/^~(?=$|\/)/, () => homedir());
const profile = env.OPENCLAW_PROFILE && env.OPENCLAW_PROFILE !== "default" ? `-${env.OPENCLAW_PROFILE}` : "";
const state = untilde(env.OPENCLAW_STATE_DIR || join(env.OPENCLAW_HOME || homedir(), `.openclaw${profile}`));

// What an agent could change to turn this plugin off.
const hostFiles = [
  untilde(env.OPENCLAW_CONFIG_PATH || join(state, "openclaw.json")),
  join(state, ".env"),
  join(state, "extensions"),
  ...["index.ts", "package.json", "openclaw.plugin.json"].map((name) => join(dirname(fileURLToPath(import.meta.url)), name)),
];

// A session's key is agent:AGENT:REST.
function session(api: Api, sessionKey?: string): Session | undefined {
  if (!sessionKey) return undefined;
  return api.runtime?.agent.session.getSessionEntry({ agentId: /^agent:([^:]+):/.exec(sessionKey)?.[1], sessionKey });
}

// A subagent has a session of its own, but is told what its parent has read and reports back to it. So all of them
// share one conversation in Writ: that of the session at the top.
function conversation(api: Api, context: Context): string | undefined {
  let [key, id] = [context.sessionKey, context.sessionId];
  const seen = new Set<string>();
  for (let parent = session(api, key)?.spawnedBy; parent && !seen.has(parent); ) {
    seen.add(parent);
    const entry = session(api, parent);
    [key, id, parent] = [parent, entry?.sessionId, entry?.spawnedBy];
  }
  if (/(^|:)subagent:(?!workboard-)/.test(key ?? "")) throw new Error("the parent of this subagent is not known");
  return id ?? key;
}

// Each agent has its own workspace, and a subagent may have been given another.
function workspace(api: Api, context: Context): string {
  const own = session(api, context.sessionKey);
  const agents = context.agentId && api.runtime?.agent.resolveAgentWorkspaceDir(api.runtime.config.current(), context.agentId);
  return env.WRIT_WORKSPACE || own?.spawnedCwd || own?.spawnedWorkspaceDir || agents || join(state, "workspace");
}

async function ask(body: string): Promise<Answer> {
  try {
    const response = await fetch(`${env.WRIT_SERVER ?? "http://127.0.0.1:8377"}/v1/hook/openclaw`, {
      method: "POST",
      headers: { Authorization: `Bearer ${env.WRIT_TOKEN}` },
      signal: AbortSignal.timeout(10_000),
      body,
    });
    return response.ok ? ((await response.json()) as Answer) : { reason: `Writ answers ${response.status}.` };
  } catch {
    return { reason: "Writ cannot be reached." };
  }
}

async function decide(api: Api, call: Call, context: Context): Promise<Verdict> {
  let answer: Answer;
  try {
    answer = await ask(
      JSON.stringify({
        hook_event_name: "PreToolUse",
        session_id: conversation(api, context),
        cwd: workspace(api, context),
        host_files: hostFiles,
        tool_name: call.toolName,
        tool_input: call.params,
      }),
    );
  } catch (error) {
    answer = { reason: `Writ cannot place this call: ${error}.` };
  }
  if (answer.do === "proceed") return undefined;
  if (answer.do !== "ask") return { block: true, blockReason: answer.reason ?? "Writ gave no answer." };
  // OpenClaw asks nobody if the title has more than 80 characters, or the description more than 512.
  const [title, description] = [`Allow ${call.toolName.slice(0, 70)}?`, (answer.reason ?? "").slice(0, 512)];
  return { requireApproval: { title, description, allowedDecisions: ["allow-once", "deny"] } };
}

export default {
  id: "writ",
  name: "Writ",
  register: (api: Api): void => api.on("before_tool_call", (call, context) => decide(api, call, context)),
};
