package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/script/dialect"
	"github.com/glmflow/glmflow/internal/workspace"
)

// Most hooks are written for Claude Code or ZCode, the hosts. So a hook gets their fields beside ours. Where
// both have one field, a plugin's hook gets their value, and a hook from the settings gets ours.

// hostsName returns what the hosts call a tool.
func hostsName(tool string) string {
	return cmp.Or(map[string]string{
		"shell": "Bash", "read_file": "Read", "write_file": "Write", "edit_file": "Edit", "glob": "Glob", "grep": "Grep",
		"explore": "Agent", "web_search": "WebSearch", "web_read": "WebFetch", "todo": "TodoWrite", "skill": "Skill",
	}[tool], tool)
}

// hostsTool returns the other name by which a hook's matcher may know a tool.
func hostsTool(tool string, hook config.Hook) string {
	if tool == "explore" && hook.Matcher.MatchString("Task") {
		return "Task" // The hosts' earlier name.
	}
	return hostsName(tool)
}

// hostsArgument returns an argument that the hosts have another name for, and that name. Both are empty for most tools.
func hostsArgument(tool string) (ours, theirs string) {
	switch tool {
	case "read_file", "write_file", "edit_file":
		return "path", "file_path"
	case "explore":
		return "task", "prompt"
	case "skill":
		return "name", "skill"
	}
	return "", ""
}

// argumentsOf returns the members of a JSON object, or nil. Numbers keep their digits.
func argumentsOf(object json.RawMessage) (members map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	_ = decoder.Decode(&members) // What is no object has none.
	return members
}

func (r *Runner) absolute(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "$TMPDIR/") || strings.HasPrefix(path, "~/") {
		return filepath.Clean(path)
	}
	return filepath.Join(r.Workspace.Root(), path)
}

// hostsValue returns that of the argument which hostsArgument names. Their paths are absolute.
func (r *Runner) hostsValue(in Input) (value string, isGiven bool) {
	ours, theirs := hostsArgument(in.Tool)
	value, isGiven = argumentsOf(in.ToolInput)[ours].(string)
	if theirs == "file_path" {
		value = r.absolute(value)
	}
	return value, isGiven && ours != ""
}

// inputFor returns a hook's standard input. Call cleanUp once the hook has ended.
func (r *Runner) inputFor(hook config.Hook, in Input) (stdin []byte, cleanUp func(), err error) {
	in.ToolInput = plain(in.ToolInput)
	if value, isGiven := r.hostsValue(in); isGiven {
		_, theirs := hostsArgument(in.Tool)
		arguments := argumentsOf(in.ToolInput)
		arguments[theirs] = value
		in.ToolInput = json.RawMessage(plainjson.Text(arguments))
	}
	all := struct {
		Input
		Response   any    `json:"tool_response,omitempty"`
		Session    string `json:"session_id"`
		Run        string `json:"run_id"`
		Node       string `json:"node"`
		Role       string `json:"role,omitempty"`
		Dir        string `json:"cwd"`
		Mode       string `json:"permission_mode"`
		AgentType  string `json:"agent_type,omitempty"`
		OurTool    string `json:"glmflow_tool_name,omitempty"`
		AgentID    string `json:"agent_id,omitempty"`
		Transcript string `json:"transcript_path,omitempty"`
		OfAgent    string `json:"agent_transcript_path,omitempty"`
		Continued  *bool  `json:"stop_hook_active,omitempty"`
	}{
		Input: in, Session: r.Run + "/" + r.Node, Run: r.Run, Node: r.Node, Role: r.Role,
		Dir: r.Workspace.Root(), Mode: "default", AgentType: r.AgentType,
	}
	if in.Response != "" {
		all.Response = in.Response
	}
	if in.Event == Stop {
		all.Continued = &in.Continued
	}
	cleanUp = func() {}
	if hook.OfPlugin != nil {
		all.Event, all.Tool, all.OurTool = hook.OfPlugin.Event, hostsName(in.Tool), in.Tool
		all.Session = notInFileName.ReplaceAllString(all.Session, "-") // Such hooks name files after it.
		all.AgentID, all.AgentType = all.Session, cmp.Or(r.AgentType, dialect.UsualAgentType)
		if in.Event == PostToolUse {
			all.Response = r.hostsResponse(in)
		}
		if all.Transcript, err = r.writeTranscript(in); err != nil {
			return nil, nil, err
		}
		all.OfAgent = all.Transcript
		cleanUp = func() { _ = os.Remove(all.Transcript) }
	}
	stdin, err = plainjson.Marshal(all)
	return stdin, cleanUp, err
}

var notInFileName = regexp.MustCompile(`[^\w-]`)

// hostsResponse returns a tool's result as an object, which is what the hosts send.
func (r *Runner) hostsResponse(in Input) map[string]any {
	response := map[string]any{"success": true, "content": in.Response}
	if in.Tool == "shell" {
		response["stdout"], response["stderr"], response["interrupted"] = in.Response, "", false
	}
	if _, theirs := hostsArgument(in.Tool); theirs == "file_path" {
		response["filePath"], _ = r.hostsValue(in)
	}
	return response
}

// writeTranscript returns a temporary file with the agent's task and its answer, if it has one, in the hosts' form.
func (r *Runner) writeTranscript(in Input) (string, error) {
	file, err := os.CreateTemp("", "glmflow-transcript-*.jsonl")
	if err != nil {
		return "", err
	}
	var lines strings.Builder
	for _, turn := range [][2]string{{"user", r.Redact(r.Prompt)}, {"assistant", in.Answer}} {
		if speaker, text := turn[0], turn[1]; text != "" {
			message := map[string]any{"role": speaker, "content": []any{map[string]any{"type": "text", "text": text}}}
			lines.WriteString(plainjson.Text(map[string]any{"type": speaker, "message": message}) + "\n")
		}
	}
	_, err = file.WriteString(lines.String())
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	return file.Name(), err
}

// inOurWords takes the hosts' name for an argument out of the input that a hook has rewritten. If the hook has
// changed that argument, its value counts.
func (r *Runner) inOurWords(in Input, rewritten json.RawMessage) json.RawMessage {
	ours, theirs := hostsArgument(in.Tool)
	arguments := argumentsOf(rewritten)
	sent, wasAdded := r.hostsValue(in)
	value, isThere := arguments[theirs]
	if !wasAdded || !isThere {
		return rewritten
	}
	delete(arguments, theirs)
	if text, _ := value.(string); text != sent {
		arguments[ours] = value
	} else if arguments[ours] == nil {
		arguments[ours] = argumentsOf(in.ToolInput)[ours]
	}
	return json.RawMessage(plainjson.Text(arguments))
}

var plainPath = regexp.MustCompile(`^[\w/.+-]+$`)

// commandOf returns what starts a hook.
func (r *Runner) commandOf(hook config.Hook) workspace.Command {
	variables := map[string]string{}
	if hook.OfPlugin != nil {
		maps.Copy(variables, hook.OfPlugin.Variables)
		variables["PYTHONDONTWRITEBYTECODE"] = "1" // The plugin's folder stays as it was trusted.
	}
	variables["CLAUDE_PROJECT_DIR"], variables["ZCODE_PROJECT_DIR"] = r.Workspace.Root(), r.Workspace.Root()

	command := workspace.Shell(hook.Command)
	switch extra := hook.OfPlugin; {
	case extra == nil:
	case extra.Args == nil:
		// The shell reads the variables from its environment, so that no path is taken for code. But the hosts
		// also replace them between single quotes, which is safe for a plain path.
		inPlace := maps.Clone(variables)
		maps.DeleteFunc(inPlace, func(_, value string) bool { return !plainPath.MatchString(value) })
		command = workspace.Shell(config.Plugin{Variables: inPlace}.Expand(hook.Command))
	default:
		expand := config.Plugin{Variables: variables}.Expand
		command = workspace.Command{Name: expand(hook.Command)}
		for _, arg := range extra.Args {
			command.Args = append(command.Args, expand(arg))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if !strings.Contains(name, ".") { // An option's other name is no variable's.
			command.Env = append(command.Env, name+"="+variables[name])
		}
	}
	return command
}
