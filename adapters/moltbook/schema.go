package moltbook

// The form of an id and the length of a text are for policy to check. These bounds only keep keys and paths short.
const (
	object = `{"type": "object", "additionalProperties": false, `
	short  = `{"type": "string", "maxLength": 100}`
	long   = `{"type": "string"}`
	cursor = `{"type": "string", "maxLength": 1000}`

	noParams       = object + `"properties": {}}`
	registerSchema = object + `"required": ["name", "description"],
		"properties": {"name": ` + short + `, "description": ` + long + `}}`

	feedSchema     = object + `"properties": {"submolt": ` + short + `}}`
	markReadSchema = object + `"required": ["post_id"], "properties": {"post_id": ` + short + `}}`
	commentsSchema = object + `"required": ["post_id"],
		"properties": {"post_id": ` + short + `, "cursor": ` + cursor + `}}`
	readSchema = object + `"required": ["post_id"],
		"properties": {"post_id": ` + short + `, "comment_id": ` + short + `, "cursor": ` + cursor + `}}`

	postSchema = object + `"required": ["submolt", "title", "content"],
		"properties": {"submolt": ` + short + `, "title": ` + long + `, "content": ` + long + `}}`
	commentSchema = object + `"required": ["post_id", "to"],
		"properties": {"post_id": ` + short + `, "parent_id": ` + short + `, "to": ` + short + `, "content": ` + long + `}}`
	upvoteSchema = object + `"required": ["post_id", "to"], "properties": {"post_id": ` + short + `, "to": ` + short + `}}`
	verifySchema = object + `"required": ["write", "code", "answer"], "properties": {
		"write": {"type": "string", "pattern": "^[0-9a-f]{32}$"},
		"code": {"type": "string", "maxLength": 1000},
		"guess": {"type": "boolean"},
		"answer": {"type": "string", "pattern": "^-?[0-9]{1,30}\\.[0-9]{2}$"}}}`
)
