# The JSON Schema of each kind's params.

inspect:
  description: >-
    Asks the server about the model, and sends no prompt. The result has its `name`, and `remote` if the server would
    forward prompts to another host. Policy knows the result for five minutes.
  type: object
  additionalProperties: false
  properties:
    thread: &thread {description: A mail thread on which this run has admitted a message., type: string}

generate:
  description: >-
    Asks the model for a text. The result has `text`, or the model's first 32 `calls`, each a `name` and `arguments`.
    The adapter runs no tool, and reports a call even of a tool that was never offered. Arguments that are no object, or
    exceed 256 KiB, become an object whose `raw` has their first 500 characters.
  type: object
  additionalProperties: false
  required: [prompt]
  properties:
    system: {description: The system prompt., type: string}
    prompt: &prompt
      description: The passages that the model reads. For the judge, they are what the drafter saw.
      type: array
      minItems: 1
      maxItems: 1000
      items:
        type: object
        additionalProperties: false
        required: [text]
        properties:
          text: {description: One passage., type: string}
          untrusted: {description: "If true, it goes in a fence that it cannot close.", type: boolean}
    turns:
      description: What followed the prompt, oldest first. After turns, the answer may be empty.
      type: array
      maxItems: 1000
      items:
        type: object
        additionalProperties: false
        required: [calls]
        properties:
          calls:
            description: The calls that the model made in one answer.
            type: array
            minItems: 1
            maxItems: 32
            items:
              type: object
              additionalProperties: false
              required: [name, arguments, result]
              properties:
                name: {description: The tool., type: string, maxLength: 64}
                arguments: {description: Its arguments., type: object}
                result: {description: What came of it. The model gets that in a fence., type: string}
    schema:
      description: A JSON Schema that the answer must fit, of up to 16 KiB and with no `$ref`. It excludes `tools`.
      type: object
    tools:
      description: What the model may ask for. Policy sees their strings, and they count toward the context.
      type: array
      maxItems: 128
      items:
        type: object
        additionalProperties: false
        required: [name, description, parameters]
        properties:
          name: {description: The tool's name., type: string, pattern: '^[A-Za-z0-9_.-]{1,64}$'}
          description: {description: What it does., type: string}
          parameters: {description: The JSON Schema of its arguments., type: object}
    max_tokens: {description: The limit of the answer., type: integer, minimum: 1, maximum: 1000000}
    thread: *thread

judge:
  description: >-
    Asks for a verdict on a text, by instructions that no action can change. The result has `approve`, a `reason` of up
    to 400 characters, and the text's `digest`. The first verdict on a text in a run stands, and a refusal also mutes
    the thread.
  type: object
  additionalProperties: false
  required: [prompt, text]
  properties:
    prompt: *prompt
    text: {description: The exact text to judge., type: string}
    call: {description: "If true, the text is no reply but the params of an agent's call.", type: boolean}
    thread: *thread
