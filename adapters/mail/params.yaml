# The JSON Schema of each kind's params.

read:
  description: >-
    Reports a message's sender, recipients, authentication, signs of automatic mail and thread, but not its text. The
    result is a `MailMessage`, which policy reads as the run's fact `message`.
  type: object
  additionalProperties: false
  required: [id]
  properties:
    id: &id {description: The message's id from `mail.list`., type: string, maxLength: 252, pattern: '^[^./:][^/:]*$'}

list:
  description: Names up to 1,000 new messages, oldest first. The result has `ids`, and on IMAP a `cursor` and `more`.
  type: object
  additionalProperties: false
  properties:
    wait: {description: The seconds to wait while there is no new message., type: integer, minimum: 0, maximum: 3600}
    latest: {description: Asks for so many of the newest messages instead., type: integer, minimum: 0, maximum: 1000}
    cursor:
      description: The one that the last list gave. On IMAP, a list without one names nothing and only sets a start.
      type: object
      additionalProperties: false
      required: [mailbox, validity, uid]
      properties:
        mailbox: {description: A digest of the server and the user., type: string, maxLength: 64}
        validity: {description: The inbox's `UIDVALIDITY`., type: integer, minimum: 0, maximum: 4294967295}
        uid: {description: The last UID that was listed., type: integer, minimum: 0, maximum: 4294967294}
        since: {description: What arrived before this time is never listed., type: string}
        old: {description: The old messages that arrived in that very second., type: array, maxItems: 100, items: *id}

check:
  description: Signs in and has a reply's envelope accepted, but sends no message. The result names the `sent` folder.
  type: object
  additionalProperties: false

file:
  description: Moves a Maildir's messages to `cur/`. It has no result.
  type: object
  additionalProperties: false
  required: [ids]
  properties:
    ids: {description: The messages., type: [array, "null"], maxItems: 1000, items: *id}
    earlier:
      description: The digest of each id that was handled before. A message with other bytes stays new.
      type: object
      maxProperties: 1000
      additionalProperties: {type: string, maxLength: 64}

admit:
  description: >-
    `mail.admit` gives the visible `text` of the message that this run read, if it still has those bytes. `mail.mute`
    has no result, and policy marks the thread as the message asks. Policy checks each param against the facts.
  type: object
  additionalProperties: false
  required: [id, digest, ref, parent, thread]
  properties:
    id: *id
    digest: {description: The SHA-256 of the message., type: string, pattern: '^[0-9a-f]{64}$'}
    ref: &ref {description: What stands for the incoming Message-ID., type: string, pattern: '^[0-9a-f]{32}$'}
    parent:
      description: The ref of an admitted message that it answers. It is empty for one that opens a thread.
      type: string
      pattern: '^([0-9a-f]{32})?$'
    thread: &thread {<<: *ref, description: The ref of the message that opened the thread.}

send:
  description: >-
    Sends a plain-text reply to the message that this run admitted, marked as automatic. It is the only mail kind that
    writes. The result has the `message_id`, and `warnings` if a guest was refused or no copy was filed.
  type: object
  additionalProperties: false
  required: [ref, thread, to, headers, body]
  properties:
    ref: *ref
    thread: *thread
    to:
      description: The addresses in `To`.
      type: array
      minItems: 1
      maxItems: 128
      items: &address {type: string, maxLength: 254}
    cc: {description: The addresses in `Cc`., type: array, maxItems: 128, items: *address}
    headers:
      description: What puts the reply in its thread, as `mail.read` gave it under `reply`.
      type: object
      additionalProperties: false
      required: [subject, in_reply_to, references]
      properties:
        subject: {description: The `Subject`., type: string, maxLength: 512}
        in_reply_to: &message_id {description: The Message-ID that it answers., type: string, maxLength: 512}
        references: {description: The `References`., type: [array, "null"], maxItems: 20, items: *message_id}
    body: {description: The reply's text., type: string, maxLength: 1000000}
