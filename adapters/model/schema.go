package model

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/schema"
)

const maxSchema = 16 << 10

var reference = lazyregexp.New(`"\$(ref|dynamicRef|recursiveRef)"\s*:`)

// compileSchema compiles the schema of an answer. It may hold no references: a few that name one another can make
// the check of an answer take exponential time.
func compileSchema(raw json.RawMessage) (schema.Schema, error) {
	if len(raw) > maxSchema {
		return schema.Schema{}, errors.New("the schema is larger than 16 KiB")
	}
	if reference.Match(raw) { // the engine's canonical form escapes neither $ nor letters
		return schema.Schema{}, errors.New("the schema has a reference: write it out without $ref")
	}
	compiled, err := schema.Compile(string(raw), nil)
	if err != nil {
		return compiled, fmt.Errorf("the schema is not a valid, self-contained JSON Schema: %.300q", err.Error())
	}
	return compiled, nil
}

// checkAnswer reports why an answer does not fit the schema. Servers enforce only part of one, or none.
func checkAnswer(raw json.RawMessage, answer string) error {
	compiled, err := compileSchema(raw)
	if err != nil {
		return err
	}
	var value any // with numbers as float64: exact arithmetic on 1e999999 would be the model's to abuse
	if json.Unmarshal([]byte(answer), &value) != nil {
		return errors.New("the model's answer is not JSON")
	}
	if fault, found := compiled.Check(value); found {
		return fmt.Errorf("the model's answer is outside its schema at %.200q", fault.Keyword)
	}
	return nil
}
