package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestAFailingServerIsStartedEverMoreRarely(t *testing.T) {
	dir := t.TempDir()
	dies := Config{Name: "kit", Command: "sh", Args: []string{"-c", "echo >>starts"}, Dir: dir}
	p := New([]Config{dies}, nil, nil, zap.NewNop())
	defer p.Close()
	s, last := p.servers[0], time.Now().Add(time.Hour)
	if _, err := p.List(t.Context(), "kit"); err == nil || !s.retry.IsZero() {
		t.Fatalf("the first failure is %v, and the next start is at %s", err, s.retry)
	}
	for _, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60} {
		if s.fail("did not start", errors.New("no licence"), last); s.retry.Sub(last) != seconds*time.Second {
			t.Errorf("it waits %s, want %d s", s.retry.Sub(last), seconds)
		}
	}
	_, err := p.List(t.Context(), "kit")
	// The first start tried two handshakes.
	if starts, _ := os.ReadFile(filepath.Join(dir, "starts")); len(starts) != 2 || !errors.Is(err, s.failure) {
		t.Errorf("it was started %d times, and the error is %v", len(starts), err)
	}
}

func TestNoCallWithoutAPermit(t *testing.T) {
	if _, err := (adapter{}).Execute(t.Context(), engine.Permit{}); !errors.Is(err, engine.ErrRefused) {
		t.Errorf("the error is %v", err)
	}
}

func TestADefinitionIsOfferedInAFormThatHostsTake(t *testing.T) {
	const object = `"inputSchema":{"type":"object"}`
	const bare = `{` + object + `,"name":"kit__t"}`
	for fields, want := range map[string]string{
		object + `,"_meta":{"a":1},"icons":[{"src":"x"}]`:              bare,
		object + `,"outputSchema":{"type":"array"}`:                    bare,
		object + `,"outputSchema":{"type":"object","$ref":"#/absent"}`: bare,
		object + `,"description":"use plum-and-pear"`:                  `use [CREDENTIAL:writ]`,
		object + `,"description":7`:                                    `wrong type`,
		`"inputSchema":{"type":"object","maximum":9007199254740993}`:   `9007199254740993`,
		`"inputSchema":{"type":"object","properties":{"a":true}}`:      `"properties":{"a":{}}`,
		`"inputSchema":{"type":"object","required":null}`:              object,
		`"inputSchema":{"type":"object","properties":{"a":"string"}}`:  `does not describe an object`,
		`"inputSchema":{"type":"object","required":[1]}`:               `does not describe an object`,
		`"inputSchema":"object"`:                                       `does not describe an object`,

		`"inputSchema":{"type":"object","properties":{"a":{"type":"string","x-mcp-header":"a b"}}}`: `header`,
	} {
		tool, fault := parseTool("kit", []byte(`{"name":"t",`+fields+`}`), []string{"plum-and-pear"})
		got, err := json.Marshal(tool.Offer)
		if enginetest.Must(t, err); fault != nil {
			got = []byte(fault.Error())
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}

func TestOnlyTheOrderOfASetLeavesAPinAsItIs(t *testing.T) {
	for form, same := range map[string]bool{
		`"required":[%s]`: true,
		`"properties":{"p":{"items":{"enum":[%s]}}}`:     true,
		`"$defs":{"d":{"anyOf":[{"type":[%s]},{}]}}`:     true,
		`"dependentRequired":{"p":[%s]}`:                 true,
		`"properties":{"enum":{"default":[%s]}}`:         false,
		`"properties":{"p":{"const":{"required":[%s]}}}`: false,
	} {
		var definitions []string
		for _, list := range []string{`"a","b"`, `"b","a"`} {
			tool, err := parseTool("kit", fmt.Appendf(nil, `{"name":"t","inputSchema":{"type":"object",`+form+`}}`, list), nil)
			enginetest.Must(t, err)
			if offered := encode(tool.Offer); !strings.Contains(offered, list) {
				t.Errorf("the host gets another order: %s", offered)
			}
			definitions = append(definitions, tool.Definition)
		}
		if (definitions[0] == definitions[1]) != same {
			t.Errorf("%s: got %q", form, definitions)
		}
	}
}
