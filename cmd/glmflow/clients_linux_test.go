//go:build clients

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/app/guide"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// These tests need Node 22 on the PATH, and the clients:
//
//	npm install --prefix cmd/glmflow/testdata/clients --no-package-lock --ignore-scripts

// A clientUser has a fresh home, and a project in it for which glmflow init has set a client up.
type clientUser struct {
	*user
	// client is the one that was set up.
	client realClient
	// model is the client's.
	model *playbook
	// refused returns the hosts that anything has tried to reach.
	refused func() []string
}

func newClientUser(t *testing.T, name string) *clientUser {
	u := &clientUser{user: newUser(t, "", ""), client: realClients()[name], model: &playbook{}}
	t.Cleanup(u.stopAll)
	u.refused = u.offline()
	home := t.TempDir()
	project := filepath.Join(home, "project")
	files, environ := u.client.home(u.client.serve(t, u.model), project)
	writeFiles(t, home, files)
	u.environ = slices.Concat(u.environ, environ, []string{"HOME=" + home})
	u.sh("git init -q ~/project")
	u.dir = project
	contains(t, u.sh("glmflow init "+name), u.client.advice)
	return u
}

// converse runs the client while its model gives the replies, and returns all the text that the model has been sent.
func (u *clientUser) converse(flags []string, replies ...modeltest.Reply) string {
	u.t.Helper()
	u.model.add(append(replies, modeltest.Reply{Text: "All done."})...)
	ctx, cancel := context.WithTimeout(u.t.Context(), 3*time.Minute)
	defer cancel()
	cmd := u.commandUntil(ctx, u.client.command[0], slices.Concat(u.client.command[1:], flags)...)
	cmd.WaitDelay = time.Second
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "All done.") {
		u.t.Fatalf("%v: %s", err, out)
	}
	if hosts := u.refused(); len(hosts) > 0 {
		u.t.Errorf("it tried to reach %q", hosts)
	}
	var request any
	if err := json.Unmarshal([]byte(u.model.heard()), &request); err != nil {
		u.t.Fatal(err)
	}
	return textsOf(request)
}

// textsOf joins the strings in decoded JSON, which makes the requests of all protocols alike.
func textsOf(value any) (texts string) {
	switch value := value.(type) {
	case string:
		return value + "\n"
	case map[string]any:
		return textsOf(slices.Collect(maps.Values(value)))
	case []any:
		for _, item := range value {
			texts += textsOf(item)
		}
	}
	return texts
}

func TestRealClientsReadTheGuideAndCollectAResult(t *testing.T) {
	// The script shows whether the user's variables have reached the run, and no others.
	const script = `const answer = await agent().ask("Name an animal.");
		const show = 'echo ${HTTPS_PROXY:+proxy} $NO_PROXY $NODE_EXTRA_CA_CERTS $JAVA_HOME ${SSL_CERT_FILE-unset}';
		return [answer, args.word, (await world.run("sh", ["-c", show])).stdout.trim()].join(" ");`
	const key = "made-up-key-1234"
	for name, c := range realClients() {
		t.Run(name, func(t *testing.T) {
			agents := modeltest.Script(t, modeltest.Reply{Text: "walrus"})
			u := newClientUser(t, name)
			u.environ = append(u.environ, "GLMFLOW_MODEL=glm-5.3", "NODE_EXTRA_CA_CERTS=/dev/null", "JAVA_HOME=/java")
			if c.hidesKeys {
				writeFiles(t, u.env, map[string]string{"key": key})
				u.settings(fmt.Sprintf("providers.zai = { base_url = %q, api_key_file = %q }", agents.URL, u.env+"/key"))
			} else {
				u.environ = append(u.environ, "GLMFLOW_BASE_URL="+agents.URL, "GLMFLOW_API_KEY="+key)
			}
			u.sh(c.approve)

			unusual := object{"script": `return "twice " + 2 * Number(args.n)`, "args": `{"n": 21}`}
			maps.Copy(unusual, c.unusual)
			replies := []modeltest.Reply{
				c.call("GetWorkflowGuide", object{}),
				c.call("CreateWorkflow", object{"script": script, "args": object{"word": "tusk"}, "wait_seconds": 0}),
				// The start of an id is enough while there is one run.
				c.call("GetWorkflowRun", object{"run_id": "dwfrun", "wait_seconds": 120}),
				c.call("CreateWorkflow", unusual),
			}
			want := map[string]string{
				"the skill":                   "glmflow/SKILL.md",
				"the start of the guide":      guide.Start(),
				"the result":                  "walrus tusk proxy 127.0.0.1 /dev/null /java unset",
				"the result of unusual input": "twice 42",
			}
			// Codex lists a skill by its path, and the others by its description.
			if name != "codex" {
				want["the skill"] = "Write and run glmflow workflows"
			}
			for _, topic := range guide.Topics() {
				replies = append(replies, c.call("GetWorkflowGuide", object{"topic": topic.Name}))
				want["the topic "+topic.Name] = topic.Text
			}

			heard := u.converse(c.approvingFlags, replies...)
			for what, text := range want {
				if !strings.Contains(heard, strings.TrimSpace(text)) {
					t.Errorf("the model was not sent %s, or not all of it", what)
				}
			}
			if asked := agents.Requests(); len(asked) != 1 || asked[0].Header.Get("Authorization") != "Bearer "+key {
				t.Errorf("the agent made %d requests; want one, with the user's key", len(asked))
			}
			if t.Failed() {
				t.Log(heard)
			}
		})
	}
}

// What init says of approvals is true, and it gives none itself.
func TestRealClientsStartNothingWithoutApproval(t *testing.T) {
	for name, refusal := range map[string]string{
		"claude": "haven't granted it", "codex": "tool call cancelled", "gemini": "not found", "qwen": "awaiting approval",
	} {
		t.Run(name, func(t *testing.T) {
			u := newClientUser(t, name)
			contains(t, u.converse(nil, u.client.call("CreateWorkflow", object{"script": "return 1"})), refusal)
			if runs := u.sh("glmflow runs --all --json"); strings.Contains(runs, "runId") {
				t.Errorf("there are runs: %s", runs)
			}
		})
	}
}

// Gemini CLI fills in the variables that its settings refer to when it saves them.
func TestRealClientsLeaveNoSecretInTheProject(t *testing.T) {
	u := newClientUser(t, "gemini")
	u.environ = append(u.environ, "ZAI_API_KEY=made-up-secret")
	saved := u.sh(fmt.Sprintf("'%s' mcp add other true; cat .gemini/settings.json", u.client.command[0]))
	if !strings.Contains(saved, `"other": {`) || strings.Contains(saved, "made-up-secret") {
		t.Errorf("the settings are:\n%s", saved)
	}
}
