// Package bridge is how glmflow talks to glmflow-temporal: lines of JSON on the helper's standard input and output.
//
// The helper holds Temporal's SDK, whose start-up every process of glmflow would otherwise pay for. It ends
// when its input does, and cancels nothing then, so work outlives an owner that was killed.
package bridge

import (
	"encoding/json"
	"io"
	"sync"
	"time"
)

// Version changes whenever these messages do.
const Version = 1

// Program is the helper's name.
const Program = "glmflow-temporal"

// A Setup is the helper's first line of input.
type Setup struct {
	Version        int
	Address, Queue string
	// Slots is how many activities a worker serves at once, under its Identity. Zero means an owner.
	Slots    int
	Identity string
}

// Kind says what a message means.
type Kind string

// What an owner says of the dispatch that a message's ID names. Each is answered with its status, again whenever that changes.
const (
	// Start has Ticket and Time.
	Start  Kind = "start"
	Attach Kind = "attach"
	// Recall asks that it send no more requests, and Cancel that it end now.
	Recall Kind = "recall"
	Cancel Kind = "cancel"
)

// The statuses of a dispatch. Text explains them.
const (
	// Queued has yet to be taken. Busy has been so for a while, and Unserved with no worker in sight.
	Queued   Kind = "queued"
	Busy     Kind = "busy"
	Unserved Kind = "unserved"
	// Running has in Text the worker's last Beat.
	Running     Kind = "running"
	Unreachable Kind = "unreachable"
	// Ended is over, or unknown to the server. Failed is over too, and would fail again.
	Ended  Kind = "ended"
	Failed Kind = "failed"
)

// What the helper tells a worker. An ID names one attempt, and a Cancel ends it.
const (
	// Serve has Ticket.
	Serve Kind = "serve"
	// Proceed or Recall answers a Check.
	Proceed Kind = "proceed"
	// Ready, Note and Fatal have no ID. After Fatal, which an owner can get too, the helper ends.
	Ready Kind = "ready"
	Note  Kind = "note"
	Fatal Kind = "fatal"
)

// What a worker tells the helper.
const (
	// Beat is a sign of life, whose Text changes when the store has news.
	Beat Kind = "beat"
	// Check asks whether the dispatch has been recalled.
	Check Kind = "check"
	// Done ends an attempt. With a Text it has failed, and another is made. After Refuse none is.
	Done   Kind = "done"
	Refuse Kind = "refuse"
	// Quit has no ID. The helper takes no more work, and ends once the attempts have.
	Quit Kind = "quit"
)

// A Message is one line.
type Message struct {
	Kind   Kind
	ID     string          `json:",omitempty"`
	Text   string          `json:",omitempty"`
	Ticket json.RawMessage `json:",omitempty"`
	// Time is how long the dispatch may take. Zero means no limit.
	Time time.Duration `json:",omitempty"`
}

// A Sender writes messages. It is safe for concurrent use.
type Sender struct {
	mu  sync.Mutex
	out *json.Encoder
}

// NewSender returns one that writes to out.
func NewSender(out io.Writer) *Sender { return &Sender{out: json.NewEncoder(out)} }

// Send writes a message. If the other side has gone, whoever reads from it finds that out.
func (s *Sender) Send(m Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.out.Encode(m)
}
