package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/executor/remote/bridge"
	"github.com/glmflow/glmflow/internal/process/child"
	"github.com/glmflow/glmflow/internal/workspace"
)

// FindHelper returns the path of the program that talks to Temporal: beside this one, or else in a folder of searchPath.
func FindHelper(searchPath string) (string, error) {
	self, _ := os.Executable() // Without it, the search path is left.
	for _, folder := range append([]string{filepath.Dir(self)}, filepath.SplitList(searchPath)...) {
		if path, err := exec.LookPath(filepath.Join(folder, bridge.Program)); err == nil && filepath.IsAbs(folder) {
			return path, nil
		}
	}
	return "", fmt.Errorf("workers need the program %s, which is neither beside glmflow nor on the PATH; in glmflow's source, run: go install ./cmd/%[1]s", bridge.Program)
}

// A Server says how to reach Temporal.
type Server struct {
	// Helper is what FindHelper returns. Environ is its environment, which has Temporal's settings.
	Helper         string
	Environ        []string
	Address, Queue string
}

// A helper is a running glmflow-temporal.
type helper struct {
	*bridge.Sender
	process *os.Process
	input   io.Closer
	// over is closed once it has ended. Then fault says why, which is news unless it was told to.
	over  chan struct{}
	fault error
}

// startHelper calls receive with each message, on one goroutine.
func startHelper(server Server, setup bridge.Setup, receive func(bridge.Message)) (*helper, error) {
	cmd, complaints := child.Command([]string{server.Helper}, ""), &workspace.Tail{Limit: 1000}
	cmd.Env, cmd.Stderr = server.Environ, complaints
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return nil, fmt.Errorf("start %s: %w", server.Helper, err)
	}
	setup.Version, setup.Address, setup.Queue = bridge.Version, server.Address, server.Queue
	_ = json.NewEncoder(input).Encode(setup) // A helper that died says why.
	h := &helper{Sender: bridge.NewSender(input), process: cmd.Process, input: input, over: make(chan struct{})}
	go func() {
		defer close(h.over)
		said := ""
		for messages := json.NewDecoder(output); said == ""; {
			var m bridge.Message
			if messages.Decode(&m) != nil {
				break
			} else if m.Kind == bridge.Fatal {
				said = m.Text
			} else {
				receive(m)
			}
		}
		_ = cmd.Process.Kill()
		err := cmd.Wait()
		h.fault = errors.New(cmp.Or(said, strings.TrimSpace(fmt.Sprintf("%s ended (%v) %s", bridge.Program, err, complaints))))
	}()
	return h, nil
}

func (h *helper) close() {
	_ = h.input.Close()
	defer time.AfterFunc(5*time.Second, func() { _ = h.process.Kill() }).Stop()
	<-h.over
}
