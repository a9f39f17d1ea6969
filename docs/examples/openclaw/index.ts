// Puts each tool call to Writ before it runs: to the command that `writ hook install` has left in command.json, or else
// to `writ serve`. Whatever is not a clear answer blocks the call.

import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

type Call = { toolName: string; toolKind?: string; params: Record<string, unknown>; error?: string };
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
  on(name: "after_tool_call", handler: (call: Call, context: Context) => Promise<void>): void;
};

const env = process.env;
const untilde = (path: string): string => path.replace(/^~(?=$|\/)/, () => homedir());
const profile = env.OPENCLAW_PROFILE && env.OPENCLAW_PROFILE !== "default" ? `-${env.OPENCLAW_PROFILE}` : "";
const state = untilde(env.OPENCLAW_STATE_DIR || join(env.OPENCLAW_HOME || homedir(), `.openclaw${profile}`));

const own = (name: string): string => join(dirname(fileURLToPath(import.meta.url)), name);

// What an agent could change to turn this plugin off.
const hostFiles = [
  untilde(env.OPENCLAW_CONFIG_PATH || join(state, "openclaw.json")),
  join(state, ".env"),
  join(state, "extensions"),
  ...["index.ts", "package.json", "openclaw.plugin.json", "command.json"].map(own),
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
  const entry = session(api, context.sessionKey);
  const agents = context.agentId && api.runtime?.agent.resolveAgentWorkspaceDir(api.runtime.config.current(), context.agentId);
  return env.WRIT_WORKSPACE || entry?.spawnedCwd || entry?.spawnedWorkspaceDir || agents || join(state, "workspace");
}

function run(body: string): Promise<Answer> {
  const { words, timeout } = JSON.parse(readFileSync(own("command.json"), "utf8")) as { words: string[]; timeout: number };
  return new Promise<string>((resolve) => {
    const child = execFile(words[0], words.slice(1), { timeout }, (error, stdout, stderr) =>
      resolve(error ? JSON.stringify({ reason: stderr.trim() || "Writ cannot be run." }) : stdout),
    );
    child.stdin?.on("error", () => {}).end(body); // if it stops reading, its exit status says why
  }).then((text) => JSON.parse(text) as Answer);
}

async function post(body: string): Promise<Answer> {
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

async function tell(event: string, api: Api, call: Call, context: Context): Promise<Answer> {
  // In code mode, exec runs JavaScript, each of whose calls comes here in its turn. Its command is no shell's.
  const isCode = call.toolKind === "code_mode_exec";
  try {
    return await (existsSync(own("command.json")) ? run : post)(
      JSON.stringify({
        hook_event_name: event,
        session_id: conversation(api, context),
        cwd: workspace(api, context),
        host_files: hostFiles,
        unattended: /^(agent:[^:]+:)?cron:/.test(context.sessionKey ?? ""), // a scheduled job
        tool_name: isCode ? "code_mode_exec" : call.toolName,
        tool_input: isCode ? { code: call.params.code ?? call.params.command } : call.params,
      }),
    );
  } catch (error) {
    return { reason: `Writ cannot place this call: ${error}.` };
  }
}

async function decide(api: Api, call: Call, context: Context): Promise<Verdict> {
  const answer = await tell("PreToolUse", api, call, context);
  if (answer.do === "proceed") return undefined;
  if (answer.do !== "ask") return { block: true, blockReason: answer.reason ?? "Writ gave no answer." };
  // OpenClaw asks nobody if the title has more than 80 characters, or the description more than 512.
  const [title, description] = [`Allow ${call.toolName.slice(0, 70)}?`, (answer.reason ?? "").slice(0, 512)];
  return { requireApproval: { title, description, allowedDecisions: ["allow-once", "deny"] } };
}

export default {
  id: "writ",
  name: "Writ",
  register(api: Api): void {
    api.on("before_tool_call", (call, context) => decide(api, call, context));
    // A call that was blocked or declined comes here too, with an error.
    api.on("after_tool_call", async (call, context) => void (call.error || (await tell("PostToolUse", api, call, context))));
  },
};
