# The JSON Schema of each kind's params.

inspect:
  type: object
  additionalProperties: false
  properties:
    thread: {type: string}

generate:
  type: object
  additionalProperties: false
  required: [prompt]
  properties:
    system: {type: string}
    prompt: &prompt
      type: array
      minItems: 1
      maxItems: 1000
      items:
        type: object
        additionalProperties: false
        required: [text]
        properties: {text: {type: string}, untrusted: {type: boolean}}
    turns:
      type: array
      maxItems: 1000
      items:
        type: object
        additionalProperties: false
        required: [calls]
        properties:
          calls:
            type: array
            minItems: 1
            maxItems: 32
            items:
              type: object
              additionalProperties: false
              required: [name, arguments, result]
              properties: {name: {type: string, maxLength: 64}, arguments: {type: object}, result: {type: string}}
    schema: {type: object}
    tools:
      type: array
      maxItems: 128
      items:
        type: object
        additionalProperties: false
        required: [name, description, parameters]
        properties:
          name: {type: string, pattern: '^[A-Za-z0-9_.-]{1,64}$'}
          description: {type: string}
          parameters: {type: object}
    max_tokens: {type: integer, minimum: 1, maximum: 1000000}
    thread: {type: string}

judge:
  type: object
  additionalProperties: false
  required: [prompt, text]
  properties:
    prompt: *prompt
    text: {type: string}
    call: {type: boolean}
    thread: {type: string}
