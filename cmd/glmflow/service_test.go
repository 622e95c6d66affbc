//go:build unix

package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/glmflow/glmflow/goal"
	"github.com/glmflow/glmflow/internal/app/mcpserver"
	"github.com/glmflow/glmflow/internal/app/service"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
	"github.com/glmflow/glmflow/internal/view"
	"github.com/glmflow/glmflow/journal"
)

func (u *user) service(args ...string) (status service.Status) {
	u.t.Helper()
	u.start(append([]string{"service"}, args...)...).wait(0, &status)
	return status
}

// installService installs it with a server, which is stopped at the end of the test.
func (u *user) installService() service.Status {
	u.t.Cleanup(func() { _ = u.commandUntil(context.Background(), "glmflow", "service", "uninstall").Run() })
	return u.service("install", "--mcp", "0")
}

// healthAt returns the zero value unless the server with that address of MCP answers.
func healthAt(url string) (health mcpserver.Health) {
	if response, err := http.Get(strings.TrimSuffix(url, "/mcp") + "/health"); err == nil {
		_ = json.NewDecoder(response.Body).Decode(&health)
		_ = response.Body.Close()
	}
	return health
}

func killServer(t *testing.T, url string) {
	t.Helper()
	pid := healthAt(url).PID
	if pid == 0 {
		t.Fatalf("no server answers at %s", url)
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
	eventually(t, "the server's end", func() bool { return healthAt(url).PID != pid })
}

// waitingRun starts a detached run that waits for an answer.
func (u *user) waitingRun() string {
	u.write("wait.ts", `return human.ask("Go on?")`)
	return u.until(u.glmflow(0, "run", "wait.ts", "--detach").RunID, waiting).RunID
}

func TestTheServiceBringsBackWhatDiedAndNothingElse(t *testing.T) {
	u := newSleeper(t, "echo '# mine' > ~/crontab; mkfifo ~/started")
	u.service("install")
	url := u.installService().MCP.URL
	same(t, strings.Count(readFile(t, u.env, "crontab"), "service run\n"), 2)
	contains(t, readFile(t, u.env, "crontab"), "\n@reboot ", "\n* * * * * ")
	same(t, u.asCron(0, "service run"), "")

	killed, stopped := u.waitingRun(), u.waitingRun()
	u.killDetached(killed)
	u.glmflow(0, "stop", stopped)
	u.write("w.ts", `await world.run("sh", ["-c", "[ -e ~/once ] || { touch ~/once; echo > ~/started; sleep 600; }; touch done"])`)
	pursuer := u.start("goal", "start", "Make done", "--check", "test -e done", "--workflow", "w.ts")
	readFile(t, u.env, "started")
	_ = pursuer.Process.Kill()
	_ = pursuer.Wait()
	killServer(t, url)
	if got := u.service("status"); got.MCP.Healthy || len(got.Pending) != 2 {
		t.Errorf("got %+v", got)
	}

	u.asCron(0, "service run")
	same(t, u.glmflow(0, "show", killed).Status, journal.Running)
	same(t, u.glmflow(0, "show", stopped).Status, journal.Stopped)
	same(t, u.service("status").MCP.Healthy, true)
	eventually(t, "the goal", func() bool { return u.goal(0, "show").Status == goal.Complete })

	u.service("uninstall")
	same(t, healthAt(url).PID, 0)
	same(t, readFile(t, u.env, "crontab"), "# mine\n")
	same(t, u.service("status").Installed, false)
	same(t, u.glmflow(0, "show", killed).Status, journal.Running)
}

func TestTheServiceLeavesAChatAlone(t *testing.T) {
	server := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "hi"} })
	u := newSleeper(t, "")
	u.writeHome("config.toml", u.ownProvider(server.URL))
	chat := u.command("glmflow", "chat")
	input, _ := chat.StdinPipe()
	output, _ := chat.StdoutPipe()
	if err := chat.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = input.Write([]byte("Hello\n"))
	_, _ = output.Read(make([]byte, 1))
	_ = chat.Process.Kill()
	_ = chat.Wait()
	u.service("install")
	same(t, u.asCron(0, "service run"), "")
	contains(t, u.follow(u.dir, "glmflow runs"), "interrupted")
}

func TestTheServiceGivesUpOnWorkThatKeepsDying(t *testing.T) {
	u := newSleeper(t, "")
	u.service("install")
	id := u.waitingRun()
	for range 3 {
		u.killDetached(id)
		contains(t, u.asCron(0, "service run"), view.ShortID(id)+" is resumed")
	}
	u.killDetached(id)
	u.asCron(1, "service run")
	same(t, u.asCron(0, "service run"), "")
	same(t, strings.Count(u.notices(), "died soon after each of 3 resumes"), 1)

	u.glmflow(0, "resume", id, "--detach")
	u.asCron(0, "service run")
	u.killDetached(id)
	contains(t, u.asCron(0, "service run"), view.ShortID(id)+" is resumed")
}

func TestTheServiceTellsOnceOfAKeyThatItLacks(t *testing.T) {
	server := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "hi"} })
	u := newSleeper(t, `echo 'await human.ask("Ready?"); return agent().ask("Hi")' > s.ts`)
	inFile := notifyToFile + u.ownProvider(server.URL)
	u.writeHome("config.toml", strings.Replace(inFile, "api_key_file = 'key'", "api_key_env = 'MY_KEY'", 1))
	u.environ = append(u.environ, "MY_KEY=sk-only-in-the-shell")
	contains(t, u.follow(u.dir, "glmflow service install 2>&1"), "MY_KEY is set only in this shell")
	id := u.until(u.glmflow(0, "run", "s.ts", "--detach").RunID, waiting).RunID
	u.killDetached(id)
	u.glmflow(0, "answer", id, "yes")
	u.asCron(1, "service run")
	u.asCron(0, "service run")
	same(t, strings.Count(u.notices(), "api_key_file"), 1)
	contains(t, strings.Join(u.service("status").Problems, "\n"), "MY_KEY")

	u.writeHome("config.toml", inFile)
	u.asCron(0, "service run")
	same(t, u.until(id, over).Status, journal.Completed)
}

func TestTheServiceUnderSystemd(t *testing.T) {
	u := newSleeper(t, "touch ~/systemctl")
	units := filepath.Join(u.env, ".config/systemd/user")
	u.installService()
	contains(t, u.follow(units, "cat glmflow-service-*.service"), "service run\n", "KillMode=process", "WantedBy=default.target")
	contains(t, u.follow(units, "cat glmflow-mcp-*.service"), "mcp --http ", "Restart=always", "KillMode=process")
	u.service("install")
	same(t, len(strings.Fields(u.follow(units, "ls"))), 2)
	u.service("uninstall")
	same(t, u.follow(units, "ls"), "")
}

func TestDetachStartsAServerOnlyIfNoneIsHealthy(t *testing.T) {
	u := newSleeper(t, "")
	var first mcpserver.Server
	u.start("mcp", "--http", "0", "--detach").wait(0, &first)
	t.Cleanup(func() { killServer(t, first.URL) })
	address := strings.TrimSuffix(strings.TrimPrefix(first.URL, "http://"), "/mcp")
	killServer(t, first.URL)

	started, pids := 0, map[int]bool{}
	for _, p := range []*process{
		u.start("mcp", "--http", address, "--detach"), u.start("mcp", "--http", address, "--detach"),
		u.start("mcp", "--http", address, "--detach"),
	} {
		var server mcpserver.Server
		if p.wait(0, &server); server.Started {
			started++
		}
		pids[server.PID] = true
	}
	if started != 1 || len(pids) != 1 {
		t.Errorf("%d servers were started, and %v answered", started, pids)
	}

	out, _ := exec.Command("env", "GLMFLOW_HOME="+t.TempDir(), "glmflow", "mcp", "--http", address, "--detach").CombinedOutput()
	contains(t, string(out), "another state folder")
	foreign := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"status":"ok"}`))
	}))
	defer foreign.Close()
	_, port := mcpserver.HostPort(foreign.Listener.Addr().String())
	contains(t, u.glmflow(2, "mcp", "--http", port, "--detach").Error.Message, "something else holds")
	contains(t, u.glmflow(2, "service", "install", "--mcp", port).Error.Message, "something else holds")
	contains(t, u.glmflow(2, "mcp", "--detach").Error.Message, "--http")

	_ = os.Chmod(filepath.Join(u.env, "mcp-token"), 0o644)
	contains(t, u.glmflow(2, "mcp", "--http", "0", "--detach").Error.Message, "did not start", "other users can read")
}
