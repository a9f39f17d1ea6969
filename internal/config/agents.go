package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An Agent is one entry under agents. With Instructions, it is one that `writ run` runs.
type Agent struct {
	Autonomy    string
	Read, Write []string // what its sandbox shows besides the working directory

	Instructions   string `file:"configuration"`
	Tools          []string
	Task, Schedule string
	ForEach        ForEach `mapstructure:"for_each"`
	MaxSteps       *int    `mapstructure:"max_steps"`
	Judge          bool
}

// ForEach names a tool whose result lists items.
type ForEach struct {
	Tool, Items, ID string
	Arguments       map[string]any // as viper has changed them; see [Config.ListingArguments]
}

// Agent returns an agent's entry, which may be empty.
func (c *Config) Agent(name string) Agent {
	return *cmp.Or(c.Agents[strings.ToLower(name)], new(Agent))
}

// ListingArguments returns an agent's for_each.arguments as they are written, with their letter case and types.
func (c *Config) ListingArguments(agent string) (json.RawMessage, error) {
	node := c.document
	for _, key := range []string{"agents", agent, "for_each", "arguments"} {
		var entries map[string]yaml.Node
		if err := node.Decode(&entries); err != nil {
			return nil, err
		}
		node = new(yaml.Node)
		for name, value := range entries {
			if strings.EqualFold(name, key) {
				node = &value
			}
		}
	}
	for queue := []*yaml.Node{node}; len(queue) > 0; queue = slices.Concat(queue[1:], queue[0].Content) {
		if queue[0].Tag == "!!timestamp" { // a tool wants the date as it is written
			queue[0].Tag = "!!str"
		}
	}
	arguments := map[string]any{}
	if err := node.Decode(&arguments); err != nil {
		return nil, fmt.Errorf("for_each.arguments: %w", err)
	} else if arguments == nil {
		return json.RawMessage("{}"), nil
	}
	return json.Marshal(arguments)
}
