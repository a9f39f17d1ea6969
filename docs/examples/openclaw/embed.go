// Package openclaw holds the plugin that `writ hook install openclaw` writes.
package openclaw

import "embed"

// Plugin has its files.
//
//go:embed index.ts package.json openclaw.plugin.json
var Plugin embed.FS
