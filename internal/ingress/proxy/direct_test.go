package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/internal/adapters/mcp"
)

func TestASandboxCannotCallAServersToolsPastTheGateway(t *testing.T) {
	r := newRig(t, trusting, 0)
	servers := mcp.New([]mcp.Config{{Name: "crm", URL: site + "/mcp"}}, nil, r.Ledger, zap.NewNop())
	defer servers.Close()
	r.config.Kinds = web.Kinds(r.egress)
	r.config.Kinds[0].Adapter = servers.NoteDirect(r.config.Kinds[0].Adapter)
	for _, encoding := range []string{"", "gzip"} {
		post := func(path string) *http.Request {
			body := strings.NewReader(packed(t, encoding, `{"method": "tools/call"}`))
			return r.request("POST", site+path, body, "Content-Encoding", encoding)
		}
		r.passes(post("/mcp-notes"))
		r.refused(post("/mcp"), http.StatusForbidden, "domains.mcp_server")
	}
}
