package gateway

import (
	"context"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/internal/adapters/mcp"
)

// instructions joins the pinned instructions of the servers. A host asks for them only once, as it connects, so it is
// made to wait for a server that has never been seen.
func (g *gateway) instructions(ctx context.Context) string {
	var all []string
	for _, server := range g.servers() {
		text, seen, err := g.Servers.PinnedInstructions(ctx, server)
		if err == nil && !seen {
			await(ctx, g.started)
			text, _, err = g.Servers.PinnedInstructions(ctx, server)
		}
		if err != nil && ctx.Err() == nil {
			g.Log.Warn(fmt.Sprintf("the instructions of %s are left out: %v", server, err))
		}
		if g.Only != "" {
			return text
		} else if text != "" {
			all = append(all, fmt.Sprintf("From the server %s, whose tools' names begin with %[1]s%s here:\n\n%s",
				server, mcp.Separator, text))
		}
	}
	return strings.Join(all, "\n\n")
}
