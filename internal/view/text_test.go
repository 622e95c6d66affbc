package view

import (
	"encoding/json"
	"testing"
)

func TestAValueShowsItsCharactersAndStaysTheSameValue(t *testing.T) {
	for value, want := range map[string]string{
		`["\u7ed3\u8BBA \ud83d\ude00 \u003c"]`:   "结论 😀 <",
		`["\\u7ed3 \u0022 \u005c \n \/"]`:        `\\u7ed3 \u0022 \u005c \n \/`,
		`["\u001b \u202e \ud83d \u200b \u4e2d"]`: `\u001b \u202e \ud83d \u200b 中`,
	} {
		if got := ValueText(json.RawMessage(value)); got != "[\n  \""+want+"\"\n]" {
			t.Errorf("%s is shown as %s", value, got)
		}
	}
}
