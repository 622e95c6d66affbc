//go:build unix

package agent_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent"
	"github.com/glmflow/glmflow/internal/agent/hooks"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
)

// confirming has the rig ask about each write, and returns the list that gets each question as a terminal shows it.
func (r *rig) confirming(answer func() string) *[]string {
	var shown []string
	r.opts.Confirm = true
	r.opts.Inquire = func(_ context.Context, q facade.Question) (json.RawMessage, error) {
		shown = append(shown, q.Text+"\n"+view.Question{Details: q.Details}.DetailsText())
		return json.Marshal(answer())
	}
	return &shown
}

func TestAnApprovalShowsAllThatWillRun(t *testing.T) {
	long := strings.Repeat(`line\n`, 5000)
	for name, c := range map[string]struct {
		tool, arguments, hook string
		want                  []string
	}{
		"a long file": {"write_file", `{"content":"` + long + `end\n","path":"new"}`, "",
			[]string{"Allow write_file new?\npath: new\n", "| --- /dev/null\n", "| +line\n  | +end\n"}},
		"an overwrite through a link": {"write_file", `{"path":"link","content":"a\n\u4e2d\n"}`, "",
			[]string{"Allow write_file f?", "reached through: link", "|  a\n  | -b [redacted]\n  | +中\n"}},
		"an edit": {"edit_file", `{"path":"f","old_string":"a","new_string":"c","replace_all":"true"}`, "",
			[]string{"| -a\n", "| +c\n"}},
		"an edit that fails": {"edit_file", `{"path":"f","old_string":"z","new_string":"c"}`, "",
			[]string{"old_string: z\nnew_string: c\n", "it fails"}},
		"a long command": {"shell", `{"command":"cat <<E\n` + long + `E\nrm -f keep","timeout_seconds":5}`, "",
			[]string{"Allow shell cat <<E line", "  | rm -f keep\ntimeout_seconds: 5\n"}},
		"a name that is given twice": {"shell", `{"command":"ls","command":"rm x\r\n\u202e\u200b\u001b"}`, "",
			[]string{"Allow shell rm x", `| rm x\x0d`, `| \u202e\u200b\x1b`}},
		"a hook's rewrite": {"shell", `{"command":"ls"}`, `echo '{"hookSpecificOutput":{"updatedInput":{"command":"pwd"}}}'`,
			[]string{"command: pwd\n"}},
		"a server's tool": {"mcp__s__t", `{"to":"a","To":"b","edits":[{"text":"\u4e2d\"","n":1}],"none":[]}`, "",
			[]string{"to: a\nTo: b\nedits[0].text: 中\"\nedits[0].n: 1\nnone: []\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write("f", "a\nb "+secret+"\n")
			r.must(os.Symlink("f", r.path("link")))
			if c.hook != "" {
				r.hook(hooks.PreToolUse, c.hook)
			}
			r.opts.External = func(context.Context, []string) ([]agent.External, []string, error) {
				return []agent.External{{Tool: llm.Tool{Name: "mcp__s__t", Parameters: []byte(`{"type":"object"}`)}}}, nil, nil
			}
			shown := r.confirming(func() string { return "no" })
			r.ask(plain(), rawCall(c.tool, c.arguments), finished())
			for _, want := range c.want {
				if len(*shown) != 1 || !strings.Contains((*shown)[0], want) {
					t.Errorf("want %q in %.500q", want, *shown)
				}
			}
		})
	}
}

func TestAYesDoesNotHoldForAFileThatHasChangedSince(t *testing.T) {
	r := newRig(t)
	r.write("f", "old\n")
	shown := r.confirming(func() string {
		if r.read("f") != "old\n" {
			return "no"
		}
		r.write("f", "mine\n")
		return "yes"
	})
	r.ask(plain(), modeltest.Call("write_file", object{"path": "f", "content": "new\n"}), finished())
	if len(*shown) != 2 || !strings.Contains((*shown)[1], "-mine") || r.read("f") != "mine\n" {
		t.Errorf("the file holds %q after %q", r.read("f"), *shown)
	}
}

func TestACallThatIsTooLongToShowIsRefused(t *testing.T) {
	r := newRig(t)
	r.write("f", strings.Repeat(strings.Repeat("x", 1023)+"\n", facade.MaxQuestionBytes>>10))
	shown := r.confirming(func() string { return "yes" })
	got := r.ask(plain(), modeltest.Call("write_file", object{"path": "f", "content": ""}), finished())
	if *shown != nil || r.read("f") == "" || !strings.Contains(got.toolTexts()[0], "more than 4 MiB") {
		t.Errorf("got %q after %d questions", got.toolTexts(), len(*shown))
	}
}

func TestAConversationShowsWhatAnOverwriteRemoved(t *testing.T) {
	r := newRig(t)
	r.write("f", "kept\nremoved "+secret+"\n")
	got := r.ask(plain(), modeltest.Call("write_file", object{"path": "f", "content": "kept\nadded\n"}), finished())
	if diff := view.Messages(got.turns)[1].Calls[0].Diff; diff != " kept\n-removed [redacted]\n+added\n" {
		t.Errorf("got %q", diff)
	}
	if sent, _ := json.Marshal(got.requests[1]); strings.Contains(string(sent), "removed [") {
		t.Error("the model was sent the patch")
	}
}
