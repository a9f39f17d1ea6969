# The JSON Schema of each kind's params.

read:
  type: object
  additionalProperties: false
  required: [id]
  properties:
    id: &id {type: string, maxLength: 252, pattern: '^[^./:][^/:]*$'}

list:
  type: object
  additionalProperties: false
  properties:
    wait: {type: integer, minimum: 0, maximum: 3600}
    latest: {type: integer, minimum: 0, maximum: 1000}
    cursor:
      type: object
      additionalProperties: false
      required: [mailbox, validity, uid]
      properties:
        mailbox: {type: string, maxLength: 64}
        validity: {type: integer, minimum: 0, maximum: 4294967295}
        uid: {type: integer, minimum: 0, maximum: 4294967294}
        since: {type: string}
        old: {type: array, maxItems: 100, items: *id}

check: {type: object, additionalProperties: false}

file:
  type: object
  additionalProperties: false
  required: [ids]
  properties:
    ids: {type: [array, "null"], maxItems: 1000, items: *id}
    earlier: {type: object, maxProperties: 1000, additionalProperties: {type: string, maxLength: 64}}

admit:
  type: object
  additionalProperties: false
  required: [id, digest, ref, parent, thread]
  properties:
    id: *id
    digest: {type: string, pattern: '^[0-9a-f]{64}$'}
    ref: &ref {type: string, pattern: '^[0-9a-f]{32}$'}
    parent: {type: string, pattern: '^([0-9a-f]{32})?$'}
    thread: *ref

send:
  type: object
  additionalProperties: false
  required: [ref, thread, to, headers, body]
  properties:
    ref: *ref
    thread: *ref
    to: {type: array, minItems: 1, maxItems: 128, items: &address {type: string, maxLength: 254}}
    cc: {type: array, maxItems: 128, items: *address}
    headers:
      type: object
      additionalProperties: false
      required: [subject, in_reply_to, references]
      properties:
        subject: {type: string, maxLength: 512}
        in_reply_to: &message_id {type: string, maxLength: 512}
        references: {type: [array, "null"], maxItems: 20, items: *message_id}
    body: {type: string, maxLength: 1000000}
