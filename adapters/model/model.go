package model

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/internal/endpoint"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/typed"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const (
	apiOllama = "ollama"
	apiOpenAI = "openai"

	minContext     = 2048 // the judge's instructions and its answer alone fill more than half of this
	smallContext   = 4096 // the least that servers have by default
	defaultContext = 16384
)

//go:embed params.yaml
var paramsFile []byte

// Config names the one model that the kinds use. No action can choose another.
type Config struct {
	URL     string
	Name    string
	API     string // "ollama" or "openai"; when empty, "openai" if the URL ends in /v1 and "ollama" otherwise
	Context int    // tokens for prompt and answer together; when zero, 16384

	// Reasoning is none, minimal, low, medium, high, max, or default to leave it to the server. When it is empty, the
	// adapter finds the least that the server and the model accept.
	Reasoning string
	// ReasoningTokens are added to each answer's limit. When zero, 4096 unless the model is asked not to reason.
	ReasoningTokens int `mapstructure:"reasoning_tokens"`
	JudgeTokens     int `mapstructure:"judge_tokens"` // for a verdict; when zero, 256
	DraftTokens     int `mapstructure:"draft_tokens"` // for an answer whose action has no max_tokens; when zero, 512

	JudgePrompt string `mapstructure:"-"` // the judge's instructions; when empty, those in judge.txt
}

// Kinds checks the configuration, without asking the server, and returns the kinds model.inspect, model.generate and
// model.judge, carried out by client.
func Kinds(config Config, client *egress.Client) ([]engine.Kind, error) {
	s, err := newServer(config, client)
	if err != nil {
		return nil, err
	}
	schemas := typed.Schemas(paramsFile)
	return []engine.Kind{
		typed.Kind(action.ModelInspect, schemas["inspect"], s.describeInspect, s.inspect),
		typed.Kind(action.ModelGenerate, schemas["generate"], s.describeGenerate, s.generate),
		typed.Kind(action.ModelJudge, schemas["judge"], s.describeJudge, s.judge),
	}, nil
}

// A server is the configured model and the way to it.
type server struct {
	client  *egress.Client
	origin  string
	root    string // the URL without /v1 or a final slash
	version string // what goes between the root and /chat/completions
	model   string
	api     string
	context int

	judgePrompt string

	judgeTokens, draftTokens, reasoningTokens int

	efforts        []effort // to try, in this order
	contextAssumed bool     // it is neither configured nor sent to the server, which may have less

	mu      sync.Mutex
	profile profile
}

// ownVersion finds a URL that has its own version in place of /v1, such as /v1beta/openai or /api/paas/v4.
var ownVersion = lazyregexp.New(`[^/]/v\d+(?:(?:alpha|beta)\d*)?(?:/openai)?$`)

func newServer(c Config, client *egress.Client) (*server, error) {
	origin, err := endpoint.Origin(c.URL, "http://127.0.0.1:11434")
	if err != nil {
		return nil, fmt.Errorf("model.url: %w", err)
	}
	root, v1 := strings.CutSuffix(strings.TrimRight(c.URL, "/"), "/v1")
	api := cmp.Or(c.API, apiOllama)
	if c.API == "" && v1 {
		api = apiOpenAI
	}
	efforts, err := effortsToTry(c)
	if err != nil {
		return nil, err
	}
	s := &server{
		client: client, origin: origin, root: root, version: "/v1",
		model: strings.TrimSpace(c.Name), api: api, context: cmp.Or(c.Context, defaultContext),
		judgePrompt: cmp.Or(strings.TrimSpace(c.JudgePrompt), judgeInstructions),
		judgeTokens: cmp.Or(c.JudgeTokens, verdictTokens), draftTokens: cmp.Or(c.DraftTokens, defaultMaxTokens),
		reasoningTokens: c.ReasoningTokens, efforts: efforts, contextAssumed: c.Context == 0 && api == apiOpenAI,
	}
	s.profile.context = s.context
	if !v1 && ownVersion.MatchString(root) {
		s.version = ""
	}
	switch {
	case s.model == "":
		return nil, errors.New("model.name is empty: name a model that the server has, such as qwen2.5:7b")
	case api != apiOllama && api != apiOpenAI:
		return nil, fmt.Errorf("model.api is %q: write ollama or openai", api)
	case s.context < minContext:
		return nil, fmt.Errorf("model.context is %d: it must be at least %d tokens", s.context, minContext)
	case min(c.JudgeTokens, c.DraftTokens, c.ReasoningTokens) < 0:
		return nil, errors.New("model.judge_tokens, draft_tokens and reasoning_tokens cannot be negative")
	case max(s.judgeTokens, s.draftTokens) > s.context/2:
		return nil, fmt.Errorf("model.judge_tokens and draft_tokens may each be at most half of model.context, which is %d",
			s.context)
	case s.checkBudget(s.judgeQuestion(action.ModelJudgeParams{})) != nil:
		return nil, fmt.Errorf("prompts.judge leaves no room for a reply in %d tokens: shorten it, or raise model.context",
			s.context)
	}
	return s, nil
}

// The roles in an effect's Subjects.
const (
	roleModel  = "model"
	roleThread = "thread"
)

// usage is what limits can count of a question.
type usage struct {
	Tokens int `json:"tokens"` // an estimate of the prompt, and the longest answer that is allowed
}

func (q question) usage() usage { return usage{promptTokens(q) + q.maxTokens} }

// effect describes a call that sends these texts.
func (s *server) effect(thread string, texts []engine.Text) engine.Effect {
	subjects := map[string]string{roleModel: "model:" + s.origin + "/" + s.model}
	if thread != "" {
		subjects[roleThread] = "thread:" + thread
	}
	return engine.Effect{Origins: []string{s.origin}, Texts: texts, Subjects: subjects}
}
