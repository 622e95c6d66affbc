package bridge_test

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/glmflow/glmflow/internal/executor/remote/bridge"
)

// The two programs are installed apart, so a change of these lines needs a new Version.
func TestTheLinesOfThisVersion(t *testing.T) {
	var out bytes.Buffer
	sender := bridge.NewSender(&out)
	ticket := json.RawMessage("{\n\"Run\": 1}")
	sender.Send(bridge.Message{Kind: bridge.Start, ID: "a", Ticket: ticket, Time: time.Second})
	sender.Send(bridge.Message{Kind: bridge.Note, Text: "two\nlines"})
	const want = `{"Kind":"start","ID":"a","Ticket":{"Run":1},"Time":1000000000}
{"Kind":"note","Text":"two\nlines"}
`
	if bridge.Version != 1 || out.String() != want {
		t.Errorf("version %d sends:\n%s", bridge.Version, &out)
	}
}

func TestMessagesFromManyGoroutinesStayWhole(t *testing.T) {
	const count = 100
	var out bytes.Buffer
	sender := bridge.NewSender(&out)
	var senders sync.WaitGroup
	for i := range count {
		senders.Go(func() {
			sender.Send(bridge.Message{Kind: bridge.Beat, ID: strconv.Itoa(i), Text: strings.Repeat("x", 10_000)})
		})
	}
	senders.Wait()
	ids := map[string]bool{}
	for line := range bytes.Lines(out.Bytes()) {
		var m bridge.Message
		if err := json.Unmarshal(line, &m); err != nil {
			t.Fatal(err)
		}
		ids[m.ID] = true
	}
	if len(ids) != count {
		t.Errorf("%d of %d arrived", len(ids), count)
	}
}
