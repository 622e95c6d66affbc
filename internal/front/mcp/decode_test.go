package mcp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
)

func TestDecodeIsLenientWhereTheMeaningIsClear(t *testing.T) {
	for arguments, want := range map[string]sampleInput{
		`{"run_id": "r"}`: {},
		`{"run_id": "r", "count": null, "saved": null}`:          {},
		`{"run_id": "r", "count": 1e2}`:                          {Count: 100},
		`{"run_id": "r", "count": 2.0}`:                          {Count: 2},
		`{"run_id": "r", "share": 0}`:                            {Share: new(0.0)},
		`{"run_id": "r", "flag": true}`:                          {Flag: true},
		`{"run_id": "r", "scopes": []}`:                          {},
		`{"run_id": "r", "scopes": ["global"]}`:                  {Scopes: []scope{"global"}},
		`{"run_id": "r", "args": " [1] "}`:                       {Args: json.RawMessage(`[1]`)},
		`{"run_id": "r", "args": "plain text"}`:                  {Args: json.RawMessage(`"plain text"`)},
		`{"run_id": "r", "args": {"b": 1e999, "a": 2}}`:          {Args: json.RawMessage(`{"b":1e999,"a":2}`)},
		`{"run_id": "r", "object": " {\"a\": 1}"}`:               {Object: jsonObject{json.RawMessage(`{"a":1}`)}},
		`{"run_id": "r", "saved": "{\"name\": \"n\"}"}`:          {Saved: &savedWorkflow{Name: "n"}},
		`{"run_id": "r", "saved": {"name": "n", "scope": null}}`: {Saved: &savedWorkflow{Name: "n"}},

		`{"run_id": "r", "wait_for_previous": true}`:       {},
		`{"run_id": "r", "count": " 5 ", "share": "0.25"}`: {Count: 5, Share: new(0.25)},
		`{"run_id": "r", "flag": "True"}`:                  {Flag: true},
		`{"run_id": "r", "flag": "false"}`:                 {},
		`{"run_id": "r", "scopes": "[\"global\"]"}`:        {Scopes: []scope{"global"}},
		`{"run_id": "r", "scopes": "global"}`:              {Scopes: []scope{"global"}},
		`{"run_id": "r", "answer": false}`:                 {Answer: new("false")},
		`{"run_id": "r", "answer": {"a":[1]}}`:             {Answer: new(`{"a":[1]}`)},
		`{"run_id": "r", "answer": "null"}`:                {Answer: new("null")},

		`{"run_id": "r", "count": "", "flag": "", "scopes": "", "answer": ""}`:   {},
		`{"run_id": "r", "args": "", "object": " ", "saved": ""}`:                {},
		`{"run_id": "r", "share": "null", "scopes": "null", "saved": "null"}`:    {},
		`{"run_id": "r", "saved": {}}`:                                           {},
		`{"run_id": "r", "saved": {"name": "", "args": {}, "scope": "project"}}`: {},
		`{"run_id": "r", "saved": {"name": "n", "args": "", "scope": ""}}`:       {Saved: &savedWorkflow{Name: "n"}},
	} {
		want.RunID = "r"
		got, err := toolFor[sampleInput]().decode(json.RawMessage(arguments))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v, want %+v", arguments, got, err, want)
		}
	}
}

func TestDecodeNamesEveryFault(t *testing.T) {
	const known = "(those are: run_id, count, share, flag, scopes, args, object, saved, answer)"
	for arguments, want := range map[string]string{
		`[]`:              "the arguments must be an object",
		`null`:            "run_id is required",
		`{"run_id": 1}`:   "run_id must be a string",
		`{"run_id": " "}`: "run_id must be a string that is not blank",
		`{"RUN_ID": "r"}`: `run_id is required; "RUN_ID" is not an input ` + known,

		`{"run_id": "r", "count": 1.5}`:      "count must be a whole number",
		`{"run_id": "r", "count": "1k"}`:     "count must be a whole number",
		`{"run_id": "r", "count": 0}`:        "count must be from 1 to 1000000000",
		`{"run_id": "r", "share": true}`:     "share must be a number",
		`{"run_id": "r", "share": 0.6}`:      "share must be from 0 to 0.5",
		`{"run_id": "r", "flag": "yes"}`:     "flag must be true or false",
		`{"run_id": "r", "flag": "NULL"}`:    "flag must be true or false",
		`{"run_id": "r", "count": "0"}`:      "count must be from 1 to 1000000000",
		`{"run_id": "r", "share": "NaN"}`:    "share must be a number",
		`{"run_id": "r", "scopes": "a, b"}`:  "scopes must be a list of strings",
		`{"run_id": "r", "scopes": [null]}`:  "scopes must be a list of strings",
		`{"run_id": "r", "scopes": ["all"]}`: "scopes must be a list of some of project, global",
		`{"run_id": "r", "object": "[]"}`:    "object must be an object, or the JSON text of one",
		`{"run_id": "r", "saved": "n"}`:      "saved must be an object, or the JSON text of one",

		`{"run_id": "r", "saved": {"name": "", "args": {"a": 1}}}`: "saved.name must be a string that is not blank",
		`{"run_id": "r", "saved": {"args": {"a": 1}}}`:             "saved.name is required",

		`{"run_id": "r", "saved": {"scope": 1, "nmae": "n"}}`: "saved.name is required; " +
			`saved.scope must be one of project, global, builtin; "saved.nmae" is not an input (those are: name, args, scope)`,
	} {
		_, err := toolFor[sampleInput]().decode(json.RawMessage(arguments))
		if app.CodeOf(err) != refusal.InvalidInput || err.Error() != "Sample did nothing: "+want {
			t.Errorf("%s: got %v, want %s", arguments, err, want)
		}
	}
}

func TestDecodeBoundsItsRefusal(t *testing.T) {
	arguments := map[string]int{}
	for i := range 2 * maxFaults {
		arguments[fmt.Sprint(i, strings.Repeat("x", 1000))] = i
	}
	raw, _ := json.Marshal(arguments)
	_, err := toolFor[guideInput]().decode(raw)
	if err == nil || strings.Count(err.Error(), "is not an input") != maxFaults || len(err.Error()) > 3000 {
		t.Errorf("got %v", err)
	}
}

func TestAWaitOfZeroIsNotTheDefault(t *testing.T) {
	for arguments, want := range map[string]time.Duration{
		`{"run_id": "r"}`:                      defaultWaitSeconds * time.Second,
		`{"run_id": "r", "wait_seconds": 0}`:   0,
		`{"run_id": "r", "wait_seconds": 0.5}`: time.Second / 2,
	} {
		in, err := toolFor[getRunInput]().decode(json.RawMessage(arguments))
		if err != nil || in.(getRunInput).patience() != want {
			t.Errorf("%s: got %+v and %v, want %v", arguments, in, err, want)
		}
	}
}
