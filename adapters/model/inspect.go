package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

const inspectionTTL = 5 * time.Minute

func (s *server) describeInspect(params action.ModelInspectParams) (engine.Effect, error) {
	return s.effect(params.Thread, nil), nil
}

// inspect finds out, before any prompt is sent, whether the server would pass prompts on to another host.
func (s *server) inspect(ctx context.Context, p engine.Permit, _ action.ModelInspectParams) (engine.Result, error) {
	remote, err := s.remote(ctx, p)
	if err != nil {
		return engine.Result{}, err
	}
	result := action.ModelInspectResult{Name: s.model, Remote: remote}
	fact := engine.Fact{Scope: roleModel, Name: "inspected", Value: result, TTL: inspectionTTL}
	return engine.Result{Value: result, Facts: []engine.Fact{fact}}, nil
}

func (s *server) remote(ctx context.Context, p engine.Permit) (bool, error) {
	if hasCloudTag(s.model) { // Ollama forwards such a name whether or not it is listed
		return true, nil
	}
	resp, err := s.client.Do(ctx, p, egress.Request{Method: http.MethodGet, URL: s.root + "/api/tags"})
	if err != nil {
		return false, unreachable(err)
	}
	if s.api == apiOpenAI && (lacksTags(resp) || s.refusesTagsElsewhere(resp)) {
		return false, nil // it is not Ollama
	}
	var tags struct {
		Models []struct {
			Name        string `json:"name"`
			RemoteHost  string `json:"remote_host"`
			RemoteModel string `json:"remote_model"`
		} `json:"models"`
	}
	if err := s.decode(resp, &tags); err != nil {
		return false, err
	}
	listed, remote := false, false
	for _, m := range tags.Models {
		if strings.EqualFold(tagged(m.Name), tagged(s.model)) {
			listed, remote = true, remote || m.RemoteHost != "" || m.RemoteModel != ""
		}
	}
	if !listed {
		return false, fmt.Errorf("%w: %s does not list the model %q: pull it (ollama pull %s), or correct model.name",
			engine.ErrNotDone, s.origin, s.model, s.model)
	}
	return remote, nil
}

// lacksTags reports whether a server plainly has no /api/tags. Some say so with status 200 and an error.
func lacksTags(resp egress.Response) bool {
	var fields struct{ Error, Models json.RawMessage }
	if resp.Status == http.StatusOK && json.Unmarshal(resp.Body, &fields) == nil {
		return fields.Error != nil && fields.Models == nil
	}
	return slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, resp.Status)
}

// refusesTagsElsewhere reports whether a provider turns the path away. Only a server on this machine must show that it
// keeps a prompt here: policy grants any other as a place that prompts go to.
func (s *server) refusesTagsElsewhere(resp egress.Response) bool {
	u, err := url.Parse(s.origin)
	return err == nil && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() &&
		slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden}, resp.Status)
}

func hasCloudTag(name string) bool {
	name = strings.ToLower(tagged(name))
	tag := strings.TrimSpace(name[strings.LastIndex(name, ":")+1:])
	return tag == "cloud" || strings.HasSuffix(tag, "-cloud")
}

// tagged gives a bare name its implied tag. A colon before the last slash belongs to a host.
func tagged(name string) string {
	if strings.Contains(path.Base(name), ":") {
		return name
	}
	return name + ":latest"
}
