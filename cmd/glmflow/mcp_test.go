//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/workflow"
)

// gated runs until the test opens the gate.
const gated = `phase("Slow"); return (await world.run("cat", ["gate"])).stdout;`

func TestToolsDescribeThemselves(t *testing.T) {
	c := newUser(t, "", "").connect(nil)
	readOnly := ""
	for _, value := range c.request("tools/list", nil).at("tools").([]any) {
		tool := reply{t, value}.has("inputSchema.type", "object", "inputSchema.additionalProperties", false)
		if size := len(tool.text("description")); size < 50 || size >= 2000 {
			t.Errorf("%s has a description of %d bytes", tool.text("name"), size)
		}
		if tool.at("annotations.readOnlyHint") == true {
			readOnly += tool.has("annotations.destructiveHint", false).text("name") + " "
		}
		if paragraphs := strings.Split(tool.text("description"), "\n\n"); len(paragraphs) > 1 {
			if _, diagnostics, err := workflow.Check(t.Context(), paragraphs[1], workflow.CheckOptions{}); err != nil || len(diagnostics) > 0 {
				t.Errorf("the example of %s: %v %v", tool.text("name"), err, diagnostics)
			}
		}
	}
	if readOnly != "GetGoal GetWorkflowGuide GetWorkflowRun ListGoals ListModels ListSavedWorkflows ListWorkflowRuns ReadWorkflowOutput " {
		t.Errorf("read-only: %s", readOnly)
	}
	guide := c.request("tools/call", object{"name": "GetWorkflowGuide"}).has("content.0.text", "~declare const human").text("content.0.text")
	c.request("resources/read", object{"uri": "glmflow://guide"}).has("contents.0.text", guide)
	c.request("prompts/get", object{"name": "workflow", "arguments": object{"task": "count"}}).
		has("messages.0.content.text", "~"+guide, "messages.0.content.text", "~\n\ncount")
	c.call("ListModels", nil).has("models", "[]", "response", "~ZAI_API_KEY")
}

func TestInputsAreRefusedByName(t *testing.T) {
	u := newUser(t, "", "echo 'return 1' > $HOME/outside.ts; ln -s $HOME/outside.ts link.ts; ln -s $HOME away")
	c := u.connect(nil)
	for want, arguments := range map[string]object{
		`"scirpt" is not an input`:         {"scirpt": "return 1"},
		"max_concurrency must be a number": {"script": "return 1", "max_concurrency": "two"},
		"wait_seconds must be from 0 to":   {"script": "return 1", "wait_seconds": 601},
		"must be a JSON object":            {"script": "return args", "args": "[1]"},
		`"saved.nmae" is not an input`:     {"saved": object{"nmae": "x"}},
		"exactly one of":                   {"script": "return 1", "path": "a.ts"},
		"link.ts is outside":               {"path": "link.ts"},
		"outside the folders":              {"script": "return 1", "cwd": "away"},
		"no saved workflow":                {"saved": object{"name": "../x"}},
		"needs a model":                    {"script": `agent().ask("x")`},
	} {
		c.call("CreateWorkflow", arguments).has("ok", false, "response", "~"+want)
	}
	c.call("GetWorkflowRun", nil).has("response", "~run_id is required")
	c.call("GetWorkflowRun", object{"run_id": "nope"}).has("code", "run_not_found")
	c.call("ResolveWorkflowQuestion", object{"question_id": "dwfq-00000000-0000-1", "answer": "x"}).has("code", "unknown_question")

	c.send("tools/call", object{"name": "CreateWorkflow", "arguments": object{"script": strings.Repeat("x", 9<<20)}})
	reply{t, <-c.replyTo(0)}.has("error.message", "Parse error")
	c.call("ListWorkflowRuns", object{"limit": 0, "statuses": nil}).has("runs", "[]")
}

func TestTheGuideHasTopics(t *testing.T) {
	c := newUser(t, "", "").connect(nil)
	topic := c.request("tools/call", object{"name": "GetWorkflowGuide", "arguments": object{"topic": "people"}})
	text := topic.has("content.0.text", "~## People in the loop").text("content.0.text")
	c.request("resources/read", object{"uri": "glmflow://guide/people"}).has("contents.0.text", text)
	c.call("GetWorkflowGuide", object{"topic": "holes"}).has("response", "~topic must be one of patterns, roles")
}

func TestEmptyInputsCountAsLeftOut(t *testing.T) {
	u := newUser(t, "", `mkdir -p .glmflow/workflows; echo 'return args.n' > .glmflow/workflows/echo.ts`)
	c := u.connect(nil)
	for _, args := range [][2]object{{{"n": 1}, {}}, {{}, {"n": 1}}} {
		saved := object{"name": "echo", "args": args[0], "scope": ""}
		c.call("CreateWorkflow", object{"script": "", "path": "", "saved": saved, "args": args[1]}).has("result", 1)
	}
	// The goal gets as far as its want of a model.
	c.call("CreateGoal", object{"objective": "o", "workflow": "", "args": object{}}).has("response", "~model")
}

func TestABuiltInWorkflowStartsByTheScopeThatItIsListedWith(t *testing.T) {
	c := newUser(t, "", "").connect(nil)
	c.call("CreateWorkflow", object{"saved": object{"name": "health", "scope": "builtin"}, "dry_run": true}).has("ok", true)
	c.call("SaveWorkflow", object{"name": "n", "description": "d", "script": "return 1", "scope": "builtin"}).
		has("response", "~scope must be one of project, global")
}

func TestAnAnswerMayComeAsItsValue(t *testing.T) {
	c := newUser(t, "", "").connect(nil)
	asked := c.call("CreateWorkflow", object{"script": `return human.ask<{ go: boolean }>("Well?")`})
	answer := object{"question_id": asked.text("pendingQuestions.0.questionId"), "answer": object{"go": true}, "wait_seconds": "60"}
	c.call("ResolveWorkflowQuestion", answer).has("result.go", true)
}

func TestAFaultyScriptBecomesADraft(t *testing.T) {
	u := newUser(t, "", "")
	c := u.connect(nil)
	const script = "phase('Look around');\nconst out = await world.run('echo', [String(args.word)]);\nreturn out.text;"
	draft := c.call("CreateWorkflow", object{"script": script}).has("code", "compile_failed", "diagnostics.0.line", 3, "diagnostics.0.hint", "~stdout",
		"draftPath", ".glmflow/workflow-drafts/look-around.dwf.ts").text("draftPath")
	c.call("CreateWorkflow", object{"script": script}).has("draftPath", "~look-around-2")
	if status, _ := u.command("git", "status", "--porcelain").Output(); len(status) > 0 {
		t.Errorf("git sees %s", status)
	}
	u.write(draft, strings.Replace(readFile(t, u.dir, draft), "out.text", "out.stdout", 1))
	c.call("CreateWorkflow", object{"path": draft, "args": `{"word": "hi"}`}).has("status", "completed", "result", "hi\n", "commands", `["echo"]`)
	c.call("ListWorkflowRuns", nil).has("runs.0.label", draft, "runs.1", "null")
}

func TestRunsOutliveTheServer(t *testing.T) {
	u := newUser(t, "", "mkfifo gate")
	c := u.connect(nil)
	first, second := c.begin("CreateWorkflow", object{"script": gated, "wait_seconds": 0}), c.begin("CreateWorkflow", object{"script": gated, "wait_seconds": 0})
	a, b := c.finish(first).has("status", "running"), c.finish(second)
	id := a.text("runId")
	if b.has("runId", id); a.at("duplicate") == b.at("duplicate") {
		t.Error("just one of the two starts is the duplicate")
	}
	other := c.call("CreateWorkflow", object{"script": gated, "wait_seconds": 0, "allow_duplicate": true}).text("runId")
	c.call("StopWorkflowRun", object{"run_id": other}).has("status", "stopped", "stopReason", "model")

	var waits []int
	for range 25 {
		waits = append(waits, c.begin("GetWorkflowRun", object{"run_id": id, "wait_seconds": 600}))
	}
	c.call("ListWorkflowRuns", object{"statuses": []string{"running"}}).has("runs.0.runId", id, "runs.1", "null")
	reply{t, <-c.progress}.has("params.message", "~"+id)
	c.write(object{"method": "notifications/cancelled", "params": object{"requestId": waits[0]}})
	c.call("ResumeWorkflowRun", object{"run_id": id}).has("code", "already_running", "status", "running")
	_ = c.server.Process.Kill()

	// The input of the next server closes while its call waits, and the call is still answered.
	c = u.connect(nil)
	wait := c.begin("GetWorkflowRun", object{"run_id": id})
	_ = c.input.Close()
	u.write("gate", "opened")
	c.finish(wait).has("status", "completed", "result", "opened", "nodes.executed", 1)
	contains(t, readFile(t, u.env, "logs", id+".log"), "== Slow", "run cat gate")

	c = u.connect(nil)
	wait = c.begin("ResumeWorkflowRun", object{"run_id": other})
	u.write("gate", "again")
	c.finish(wait).has("result", "again")
	c.call("ResumeWorkflowRun", object{"run_id": other}).has("code", "not_resumable")
}

func TestQuestionsAndHoles(t *testing.T) {
	server := modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "user" {
			return modeltest.Call("escalate", object{"question": "Which port?", "context": "80 is taken"})
		}
		return modeltest.Reply{Text: r.Last().Content}
	})
	u := newUser(t, server.URL, "")
	c := u.connect(nil)
	got := c.call("CreateWorkflow", object{"wait_seconds": 600, "script": `const said = await agent("ops").ask("deploy");
const gate = await human.ask<{go: boolean}>("Ship it?");
return [said, gate, await hole<number>("size", "Measure what was said")];`}).
		has("roles", `["ops"]`, "pendingQuestions.0.question", "Which port?", "pendingQuestions.0.context", "80 is taken", "pendingQuestions.0.name", "ops")
	id, question := got.text("runId"), got.text("pendingQuestions.0.questionId")

	// The question survives a kill under its id, and is answered while nothing runs.
	u.killDetached(id)
	c.call("GetWorkflowRun", object{"run_id": id}).has("stopReason", "interrupted", "pendingQuestions.0.questionId", question)
	c.call("ResolveWorkflowQuestion", object{"question_id": question, "answer": "8080"}).has("status", "stopped", "pendingQuestions", "null")
	c.call("ResolveWorkflowQuestion", object{"question_id": question, "answer": "9090"}).has("code", "already_resolved")
	question = c.call("ResumeWorkflowRun", object{"run_id": id, "wait_seconds": 600}).
		has("pendingQuestions.0.from", "script", "pendingQuestions.0.type", "{go: boolean}").text("pendingQuestions.0.questionId")

	c.call("ResolveWorkflowQuestion", object{"question_id": question, "answer": `{"go": "sure"}`}).has("code", "invalid_answer", "response", "~$.go")
	// Progress shows that this call waits, though a question is open. The hole then ends it.
	wait := c.begin("GetWorkflowRun", object{"run_id": id, "skip_open_questions": true, "wait_seconds": 600})
	for token := any(nil); token != float64(wait); {
		token = reply{t, <-c.progress}.at("params.progressToken")
	}
	c.call("ResolveWorkflowQuestion", object{"question_id": question, "answer": `{"go": true}`})
	hole := c.finish(wait).
		has("holes.0.type", "number", "holes.0.prompt", "Measure what was said", "holes.0.line", 3).text("holes.0.holeId")
	c.call("FillWorkflowHole", object{"run_id": id, "hole_id": hole, "script": "return said;"}).has("diagnostics.0.code", 2345, "runId", id)
	c.call("FillWorkflowHole", object{"run_id": id, "hole_id": hole, "script": `await world.run("true"); return said.length;`, "wait_seconds": 600}).
		has("result", `["{\"status\":\"answered\",\"message\":\"8080\"}",{"go":true},38]`, "commands", `["true"]`)
	c.call("FillWorkflowHole", object{"run_id": id, "hole_id": hole, "script": "return 1"}).has("code", "hole_not_waiting")
	c.call("ReadWorkflowOutput", object{"run_id": id, "part": "script"}).has("text", "~return said.length")
	c.call("ListModels", nil).has("current", "custom/glm-5.3", "models.0.reasoningLevels", `["low","high","max"]`)
	if len(server.Requests()) != 2 {
		t.Errorf("%d requests", len(server.Requests()))
	}
}

func TestRepliesAreSmall(t *testing.T) {
	c := newUser(t, "", `printf '\377\0' > blob`).connect(nil)
	got := c.call("CreateWorkflow", object{"wait_seconds": 600, "script": `
const pad = "路径".repeat(40);
await Promise.allSettled(Array.from({length: 1000}, (_, i) => { log(pad + i); return files.read(i % 2 ? pad + i : "blob"); }));
await artifact.file("blob", "blob");
await Promise.all(Array.from({length: 500}, (_, i) => human.ask(pad + i)));`}).has("nodes.failed", 500, "failures.0", "~DriverError", "more", "~shortened")
	whole := c.request("tools/call", object{"name": "GetWorkflowRun", "arguments": object{"run_id": got.text("runId")}})
	if size := len(whole.has("structuredContent.pendingQuestions.0.from", "script").text("content.0.text")); size > 4096 {
		t.Errorf("the status takes %d bytes", size)
	}
	c.call("ReadWorkflowOutput", object{"run_id": got.text("runId"), "artifact": "blob"}).has("encoding", "base64", "text", "/wA=")
	c.call("ReadWorkflowOutput", object{"run_id": got.text("runId"), "node": "world-read#1@2"}).has("text", "~no such file")

	got = c.call("CreateWorkflow", object{"script": `return "é😀abcdef"`, "max_chars": 3}).has("result", "é😀a", "resultCut", "~offset 3")
	c.call("ReadWorkflowOutput", object{"run_id": got.text("runId"), "offset": 3, "max_chars": 4}).has("text", "bcde", "nextOffset", 7, "totalChars", 8)
	c.call("ReadWorkflowOutput", object{"run_id": got.text("runId"), "offset": 7}).has("text", "f", "nextOffset", "null")
	for _, empty := range []string{`""`, "[]", "null", "0"} {
		c.call("CreateWorkflow", object{"script": "return " + empty}).has("", `~"result":`+empty, "", `~"nodes"`, "failures", "null")
	}
}

func TestSnippets(t *testing.T) {
	c := newUser(t, "", "echo 1 > a").connect(nil)
	c.call("EvalWorkflowSnippet", object{"code": `log("hi"); return files.glob("*")`}).has("ok", true, "result", `["a"]`, "logs", `["hi"]`)
	c.call("EvalWorkflowSnippet", object{"code": `agent().ask("x")`}).has("diagnostics.0.code", 2304)
	c.call("EvalWorkflowSnippet", object{"code": "\nawait files.read('b')"}).has("ok", false, "error.line", 2)
	c.call("EvalWorkflowSnippet", object{"code": `return "x".repeat(300000)`}).has("error.code", "ArtifactTooLarge")
	c.call("EvalWorkflowSnippet", object{"code": `for (;;);`, "timeoutMs": 1000}).has("error.message", "~ran out of time")
	c.call("ListWorkflowRuns", nil).has("runs", "[]")
}

func TestSavedWorkflows(t *testing.T) {
	u := newUser(t, "", "mkdir -p .zcode/workflows; echo '/* zcode-workflow' > .zcode/workflows/broken.dwf.ts")
	c := u.connect(nil)
	const description = "Ends: a\n*/\ncomment, 评审"
	save := func(name, scope, script string, args any) reply {
		return c.call("SaveWorkflow", object{"name": name, "scope": scope, "description": description, "script": script, "args": args})
	}
	args := object{"glob": object{"type": "string", "default": "**/*.go"}, "n": object{"type": "number", "required": true}}
	save("count", "global", "return 0", nil).has("path", filepath.Join(u.env, "workflows", "count.dwf.ts"))
	save("count", "project", "return 1", nil).has("overwritten", "null")
	save("count", "project", "return [args.glob, args.n]", args).has("overwritten", true)
	save("count", "project", "return nope", nil).has("diagnostics.0.line", 1)
	save("../x", "project", "return 1", nil).has("response", "~cannot name")
	save("x", "project", "return 1", object{"a": object{"type": "number", "default": "1"}}).has("response", "~default for a")
	save("x", "project", "return 1", object{"a": object{"kind": "number"}}).has("response", `~"kind"`)
	save("x", "project", "/* zcode-workflow\n*/\nreturn 1", nil).has("response", "~has a header")

	c.call("ListSavedWorkflows", nil).has("workflows.0.description", description, "workflows.1.scope", "builtin", "invalid.0.reason", "~does not end")
	c.call("CreateWorkflow", object{"saved": object{"name": "count", "args": `{"n": 2}`}}).has("result", `["**/*.go",2]`)
	c.call("CreateWorkflow", object{"saved": object{"name": "count", "scope": "global"}}).has("result", 0)
	c.call("CreateWorkflow", object{"saved": object{"name": "count"}}).has("response", "~n is required")
}

func TestFoldersOfTheClientAndTheServer(t *testing.T) {
	u := newUser(t, "", "mkdir -p server root/sub given; for d in server root root/sub given; do printf $d > $d/name; done")
	top := u.dir
	u.dir = filepath.Join(top, "server")
	start := func(c *client, cwd any) reply {
		return c.call("CreateWorkflow", object{"script": `return files.read("name")`, "cwd": cwd})
	}
	c := u.connect([]string{filepath.Join(top, "root")})
	id := start(c, nil).has("result", "root").text("runId")
	start(c, "sub").has("result", "root/sub")
	start(c, u.dir).has("result", "server")
	start(c, top).has("code", "outside_roots")

	c = u.connect(nil, "--root", "../given")
	start(c, nil).has("result", "given")
	start(c, u.dir).has("code", "outside_roots")
	c.call("GetWorkflowRun", object{"run_id": id}).has("code", "outside_roots")

	u.dir = string(os.PathSeparator)
	start(u.connect(nil), top).has("response", fmt.Sprintf("~%s is outside", top))
}
