// Package mcp carries out tool.call on MCP servers: children on stdio, and streamable HTTP. Reading a
// resource or a prompt is a tool.call too, under one of the names in [Reads].
//
// A call is sent at most once, under a permit, with the arguments that policy saw, and only while the tool's definition
// is the pinned one. No server is started before it is needed, and none can hold up another. A server gets no sampling,
// roots or elicitation, and what it says of its tools can only add caution. What it does inside is out of sight.
//
// Start with [New], then [Pool.Kind]. A call's path reads from top to bottom in adapter.go, server.go and session.go.
//
// # Servers
//
// The handshake begins with server/discover. If that gets an error, or a child says nothing for three seconds,
// initialize follows, if need be in a new process. Connecting and listing are not actions. A server that crashes or
// stops answering is started again at once, and after further failures up to 60 seconds apart.
//
// A child has its own process group, which ends with Writ: its input closes, SIGTERM follows after a second, and
// SIGKILL after another. If Writ is killed, a waiting /bin/sh in the group kills it. Windows has no such group, so
// there the child only sees its input close.
//
// A tool is left out if its input schema describes no object, its name has a character outside A-Za-z0-9_.:/-, or two
// names differ only in case. Progress and up to 32,000 characters of instructions are passed on. Icons, log messages
// and other _meta are dropped, and a result that asks for input is an error. An image, sound or blob that holds a
// secret is replaced whole.
//
// # Pins
//
// A pin has a tool's name, title, description, schemas and annotations. The order of a schema's sets is no change, and
// neither is adding requiresUserInteraction. Tools are listed at the start, when a child announces a change, each
// minute, and before each call, unless a child's last list is under a second old. Instructions are pinned as
// @instructions, and the definitions of reads as @resources/URI, @templates/TEMPLATE and @prompts/NAME.
package mcp
