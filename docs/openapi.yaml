openapi: 3.1.0
info:
  title: Writ
  version: "1"
  description: >-
    Lets an agent propose actions to `writ serve`. A token fixes the agent and the tier that it asks for. Every verdict
    is a 200. `/mcp` speaks MCP, and is not described here. Later releases may add fields and routes.
servers:
  - url: http://127.0.0.1:8377
security:
  - token: []
paths:
  /v1/decide:
    post:
      operationId: decide
      parameters: [{$ref: "#/components/parameters/Run"}]
      summary: Decide an action, with no effect, charge or record
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Decision"}
        "400": {$ref: "#/components/responses/Incomplete"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Foreign"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/submit:
    post:
      operationId: submit
      parameters: [{$ref: "#/components/parameters/Run"}]
      summary: Decide an action, record the decision, and carry the action out if it is allowed
      description: >-
        After a hold is approved or edited, submit the same action again to have it carried out. An action goes on when
        its client leaves, so give each write a key: a repeat then returns the first decision and does nothing.
      requestBody: {$ref: "#/components/requestBodies/Action"}
      responses:
        "200": {$ref: "#/components/responses/Decision"}
        "400": {$ref: "#/components/responses/Incomplete"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Foreign"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/hook/{host}:
    post:
      operationId: authorize
      summary: Decide and record a tool call that a host carries out itself
      parameters:
        - {name: host, in: path, required: true, schema: {enum: [claude-code, codex, gemini, openclaw]}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [hook_event_name, session_id, cwd]
              properties:
                hook_event_name:
                  description: Only the first two are decided. All but SessionStart need tool_name and tool_input.
                  enum: [PreToolUse, BeforeTool, PostToolUse, PostToolUseFailure, AfterTool, SessionStart]
                session_id: {type: string, description: The conversation that marks belong to.}
                cwd: {type: string, description: An absolute path on the server's machine. A conversation's first is its project.}
                tool_name: {type: string}
                tool_input: {type: object}
                host_files: {type: array, items: {type: string}, description: Absolute paths that no call may name.}
                unattended: {type: boolean, description: "Nobody can be asked, so a hold is queued."}
      responses:
        "200":
          description: What the host is to do. After any other status it must block the call.
          content:
            application/json:
              schema:
                type: object
                required: [do]
                properties:
                  do: {enum: [proceed, ask, block]}
                  reason: {type: string}
                  id: {type: string, description: The decision's.}
                  skip_prompt: {type: boolean, description: The host need not ask its user as well.}
        "400": {$ref: "#/components/responses/Incomplete"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404":
          description: There is no such host, or the token's agent is not named HOST or HOST-NAME.
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/decisions:
    get:
      operationId: listDecisions
      parameters: [{$ref: "#/components/parameters/Run"}]
      summary: The agent's 50 newest decisions, newest first, without their results
      responses:
        "200":
          description: The decisions.
          content:
            application/json:
              schema:
                type: object
                required: [decisions]
                properties:
                  decisions: {type: array, items: {$ref: "#/components/schemas/Decision"}}
        "400": {$ref: "#/components/responses/Incomplete"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Foreign"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/decisions/{id}:
    get:
      operationId: getDecision
      summary: What became of one action that the agent submitted
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/Run"}
      responses:
        "200":
          description: The decision with its present outcome, and for a hold what became of that.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Decision"}]
                properties:
                  hold: {$ref: "#/components/schemas/Hold"}
        "400": {$ref: "#/components/responses/Incomplete"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404":
          description: There is no such decision, or it is another agent's.
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/events:
    get:
      operationId: listEvents
      summary: The next page of the audit feed
      description: Pass each answer's `next` as `after`, and you get each event once, in order.
      security: [{audit: []}]
      parameters:
        - {name: after, in: query, description: "`SEQ` or `SEQ:HASH`.", schema: {type: string, default: "0"}}
        - {name: since, in: query, description: Begin no earlier than this., schema: {type: string, format: date-time}}
        - {name: agent, in: query, description: Only this agent and its delegates., schema: {type: string}}
        - {name: payloads, in: query, description: Add what agents sent and read., schema: {type: boolean}}
      responses:
        "200":
          description: The events among the next 500 records, or fewer if those are large.
          content:
            application/json:
              schema:
                type: object
                required: [events, next, more]
                properties:
                  events: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  next: {type: string}
                  more: {type: boolean, description: "Ask again at once, even if this page is empty."}
        "400":
          description: A parameter is unknown or has no valid value.
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Foreign"}
        "409":
          description: The ledger has no such record as `after` names. It was restored or rewritten, or is another.
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /healthz:
    get:
      operationId: health
      summary: Whether a bundle is in force, and the secrets and the ledger can be read
      security: []
      responses:
        "200":
          description: It can decide. That holds while agents are stopped too.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: {const: ok}
        "403": {$ref: "#/components/responses/Foreign"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics
      description: |
        They need an agent's token if the server is not on loopback, or has a URL or a proxy. All but the last two lines
        come from the ledger, and so cover every process. No label takes its value from a request. Past 100 agents or
        rules, the rest are counted as `(other)`.

        | Metric | Labels | Value |
        |---|---|---|
        | `writ_decisions_total` | `agent`, `verdict` | recorded decisions |
        | `writ_rule_hits_total` | `rule` | decisions with the rule as a reason |
        | `writ_warnings_total` | `rule` | decisions with the rule as a warning |
        | `writ_holds_pending` | | holds that wait |
        | `writ_unknown_outcomes` | | unknown outcomes that nobody has marked |
        | `writ_stopped` | | 1 while all agents are stopped |
        | `writ_agent_stopped` | `agent` | 1 for each agent that is stopped by name |
        | `writ_agent_running` | `agent` | 1 while `writ run` runs it |
        | `writ_agent_good_round_timestamp_seconds` | `agent` | when it last did all its work with no failure |
        | `writ_bundle_stale` | | 1 while this process keeps the last good bundle |
        | `writ_api_requests_total`, `writ_api_request_seconds` | `route`, and `code` for the first | this process's requests |
      security: [{}, {token: []}]
      responses:
        "200":
          description: The metrics.
          content: {text/plain: {schema: {type: string}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Foreign"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "From `writ token create --agent NAME`."}
    audit: {type: http, scheme: bearer, description: "From `writ token create --audit NAME`."}
  parameters:
    Run:
      name: Writ-Run
      in: header
      description: >-
        The run that the request belongs to, among those of its token, which must be from `writ token create --runs`.
        Without it the run is the agent's standing one.
      schema: {type: string, pattern: "^[!-+\\--~]{1,128}$"}
  requestBodies:
    Action:
      description: One action. A body that is none gets a denial whose rule begins with `engine.`.
      required: true
      content: {application/json: {schema: {$ref: "#/components/schemas/Action"}}}
  responses:
    Decision:
      description: The verdict, whichever it is.
      content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}
    Incomplete:
      description: The body did not arrive whole, or Writ-Run is no name. Nothing was decided.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unauthorized:
      description: The token is missing, unknown, revoked or expired.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Foreign:
      description: The request has a foreign Origin or Host (text), or asks for what its token may not (JSON).
      content:
        text/plain: {schema: {type: string}}
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
    TooLarge:
      description: The body has more than 1 MiB.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Busy:
      description: The agent has had 16 other requests in flight for 15 seconds. Nothing was decided.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unavailable:
      description: A secret or the ledger cannot be read. Nothing was decided.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Action:
      type: object
      description: UTF-8 JSON of at most 1 MiB, nested at most 64 deep, with no duplicate key and no unknown field.
      required: [kind, params]
      additionalProperties: false
      properties:
        kind: {type: string, examples: [http.request]}
        params: {type: object, description: As the kind defines them.}
        key: {type: string, description: Up to 256 bytes. It makes a repeat return the first allow.}
    Decision:
      type: object
      required: [id, kind, verdict, reasons, bundle, at, agent, run]
      properties:
        id: {type: string}
        kind: {type: string}
        verdict: {enum: [allow, hold, deny]}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        warnings:
          type: array
          description: The reasons of rules that are only watched.
          items: {$ref: "#/components/schemas/Reason"}
        retry_at: {type: string, format: date-time, description: Set on a denial whose every reason has one.}
        bundle: {type: string, description: The digest of the bundle that decided.}
        at: {type: string, format: date-time}
        agent: {type: string}
        run: {type: string}
        tier: {enum: [approve, guarded, auto], description: The tier that the agent acted at.}
        approval: {type: string, description: The hold under which a person approved it.}
        expires_at: {type: string, format: date-time, description: When a hold and its approval lapse.}
        remembered: {type: array, items: {type: string}, description: The holds whose remembered approvals covered it.}
        action: {$ref: "#/components/schemas/Action", description: "What was decided, after a redaction or an edit."}
        redacted:
          type: array
          items:
            type: object
            required: [rule, path]
            properties:
              rule: {type: string}
              path: {type: string, description: A JSON pointer into params.}
        edited: {type: boolean, description: "A person wrote it, in place of what was proposed."}
        skip_prompt: {type: boolean, description: A host need not ask its user as well.}
        outcome: {enum: [started, done, failed, unknown, delegated]}
        result:
          description: >-
            As the kind defines it. It never has a secret of Writ's. Other credentials are masked only in the copy that
            is stored and repeated. It is shown only in the run that it was read in.
        error: {type: string, description: Why the outcome is failed or unknown.}
        permanent: {type: boolean, description: The failure would only repeat.}
        finding: {enum: [happened, not_happened], description: What a person found of an unknown outcome.}
        repeat: {type: boolean, description: "An earlier decision, returned for the same proposal."}
    Reason:
      type: object
      required: [rule, message]
      properties:
        rule: {type: string}
        message: {type: string}
        hint: {type: string}
        retry_at: {type: string, format: date-time}
        approvers:
          type: object
          description: Whose approval this hold needs. Absent if anyone's will do.
          required: [count]
          properties:
            count: {type: integer}
            role: {type: string}
            exclude_owner: {type: boolean}
            owner: {type: string, description: 'The agent''s owner, if that person is excluded.'}
        limit: {type: string, description: The name of the limit that has no room.}
        scope:
          type: object
          description: What a remembered approval of this hold would cover. Absent if the rule asks each time.
          required: [call]
          properties:
            call: {type: string}
            destination: {type: string}
    Hold:
      type: object
      required: [state]
      properties:
        state: {enum: [pending, approved, rejected, spent, withdrawn, expired]}
        review: {enum: [approved, edited, rejected]}
        reviewed_at: {type: string, format: date-time}
        note: {type: string, description: What the reviewer wrote.}
        spent_by: {$ref: "#/components/schemas/Decision", description: The allow that spent the approval.}
    Event:
      type: object
      description: |
        One record, in which an empty field is left out. What a person did has `by`, `via` and `note`. What is about an
        agent has `agent` and `run`, and for a delegate its `owner`. An event whose payload was pruned has `pruned` and
        few other fields.

        | `type` | `id` is | It also has |
        |---|---|---|
        | `decision` | its own | `kind`, `verdict`, `reasons`, `warnings`, `redacted`, `tool`, `origins`, `tier`, `bundle`, `approval`, `remembered`, `edited`, and a hold's `expires_at` |
        | `outcome`, `finding` | the decision's | the `outcome`, or the `finding` that settled an unknown one |
        | `approval`, `partial_approval` | the hold's | `verified` and `roles` if an identity provider named the person, and `expires_at` if it is remembered |
        | `rejection`, `edit` | the hold's | |
        | `stop`, `resume` | | `agent`, unless it is for all agents |
        | `bundle`, `load` | the bundle's digest | for a load, `revision`, `signed` and `rollback` |
        | `token`, `revoke` | the token's | its `kind`, `tier` and `expires_at`, and its `agent` or its holder's `name` |
        | `pin`, `accept` | server/tool | |
        | `lift`, `clear`, `retry` | | the brake's or the mark's `name` |
        | `clock`, `prune`, `restore` | | for a pruning, the record that it went `through` |
      required: [seq, type, at, hash]
      properties:
        seq: {type: integer}
        type: {type: string}
        at: {type: string, format: date-time}
        hash: {type: string}
        id: {type: string}
        agent: {type: string}
        owner: {type: string}
        run: {type: string}
        kind: {type: string}
        verdict: {type: string}
        tool: {type: string}
        tier: {type: string}
        bundle: {type: string}
        approval: {type: string}
        outcome: {type: string}
        error: {type: string}
        finding: {type: string}
        by: {type: string}
        via: {type: string}
        note: {type: string}
        name: {type: string}
        revision: {type: string}
        reasons: {type: array, items: {$ref: "#/components/schemas/EventReason"}}
        warnings: {type: array, items: {$ref: "#/components/schemas/EventReason"}}
        redacted: {type: array, items: {$ref: "#/components/schemas/EventReason"}}
        origins: {type: array, items: {type: string}}
        remembered: {type: array, items: {type: string}}
        roles: {type: array, items: {type: string}}
        edited: {type: boolean}
        verified: {type: boolean}
        signed: {type: boolean}
        rollback: {type: boolean}
        pruned: {type: boolean}
        expires_at: {type: string, format: date-time}
        through: {type: integer}
        payload:
          type: object
          description: |
            The record's payload, if it was asked for. An operator's act has `by`, `via` and `note`. These have more:

            | `type` | Payload |
            |---|---|
            | `bundle` | each file that decides, by path |
            | `load` | `revision`, `built`, `signed`, `source` and `rollback` |
            | `decision` | the `decision`, the run's `owner`, the policy `input`, and an allow's `charges` and `marks`. A second try names the allow that it `retries`, whose charges are `refunded` if it sent nothing, and is otherwise `recharged`. `asks` marks a host's own question |
            | `outcome` | `outcome`, `result`, `error`, `unsent` if nothing reached the other side, and the adapter's `facts` |
            | `edit` | the person's `action`, its `effect`, and the hold `rules` that were shown |
            | `finding` | `finding` |
            | `token`, `revoke` | the `token` without its secret |
            | `pin`, `accept` | the tool's `definition`, and what it has `changed` to |
            | `clear` | the mark's `agent`, `scope` and `name` |
            | `prune` | the time `before` which payloads go, and the `seq` that this reaches `through` |

            A denial by the engine has the masked `action` in place of an input, and one past its agent's budget has
            `omitted`. That is a digest and a size, as is `unscanned`, which stands for bytes that could not be parsed
            or scanned, and for a result of more than 1 MiB unless the action has a key.
    EventReason:
      type: object
      required: [rule]
      properties:
        rule: {type: string}
        message: {type: string, description: Only with payloads.}
        approvers: {type: object}
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}
