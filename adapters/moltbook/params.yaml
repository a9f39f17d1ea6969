# The JSON Schema of each kind's params. The form of an id and the length of a text are for policy to check. These
# bounds only keep keys and paths short.

none: &object {type: object, additionalProperties: false, properties: {}}

register:
  <<: *object
  required: [name, description]
  properties:
    name: &short {type: string, maxLength: 100}
    description: &long {type: string}

feed:
  <<: *object
  properties: {submolt: *short}

mark_read:
  <<: *object
  required: [post_id]
  properties: {post_id: *short}

comments:
  <<: *object
  required: [post_id]
  properties:
    post_id: *short
    cursor: &cursor {type: string, maxLength: 1000}

read:
  <<: *object
  required: [post_id]
  properties: {post_id: *short, comment_id: *short, cursor: *cursor}

post:
  <<: *object
  required: [submolt, title, content]
  properties: {submolt: *short, title: *long, content: *long}

comment:
  <<: *object
  required: [post_id, to]
  properties: {post_id: *short, parent_id: *short, to: *short, content: *long}

upvote:
  <<: *object
  required: [post_id, to]
  properties: {post_id: *short, to: *short}

verify:
  <<: *object
  required: [write, code, answer]
  properties:
    write: {type: string, pattern: '^[0-9a-f]{32}$'}
    code: {type: string, maxLength: 1000}
    guess: {type: boolean}
    answer: {type: string, pattern: '^-?[0-9]{1,30}\.[0-9]{2}$'}
