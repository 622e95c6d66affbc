package llm

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm/catalog"
)

const (
	// Some servers are silent for as long as the model thinks.
	defaultIdleTimeout  = 10 * time.Minute
	defaultRetryTimeout = 5 * time.Minute
	defaultFirstDelay   = 500 * time.Millisecond
)

// Options set up a Client.
type Options struct {
	Settings config.Settings
	// Version is glmflow's version, for the User-Agent header. It may be empty.
	Version string
	// Transport carries the requests. Nil means the network, through any proxy that the
	// process's environment names.
	Transport http.RoundTripper
	// FirstDelay is the wait before the first retry. Zero means half a second.
	FirstDelay time.Duration
	// SharesLimits shares what is learned of rate limits with other processes, through the state folder.
	SharesLimits bool
}

// A Client talks to the providers of one set of settings. It is safe across goroutines.
type Client struct {
	providers []*provider
	// acp stands for the installed coding agents, and serves no request. Its Models are those
	// in the settings, and agents are all that a name may pick.
	acp           *provider
	agents        []string
	aliases       map[string]string
	defaultModel  string
	defaultSource string
	fallback      []string
	catalog       func() (*catalog.Catalog, error)
	settingsFile  string
	userAgent     string
	firstDelay    time.Duration
	http          *http.Client
	// ledgers is the folder in which limits are shared. Empty shares none.
	ledgers string
	// wall reads the clock that goes on while the machine sleeps, and lastAttempt is when the
	// last attempt began by it, in Unix nanoseconds.
	wall        func() time.Time
	lastAttempt atomic.Int64
}

type provider struct {
	config.Provider
	// reached says that the server has answered this process at least once.
	reached atomic.Bool

	catalog func() (*catalog.Catalog, error)
	// schemas holds the portable form of each schema that it was sent, by the schema's text.
	schemas sync.Map
	// accepted has a key for each tool that a model's server has taken: the model's id, and toolKey.
	accepted sync.Map
	// inspecting holds a value while its server is asked for a window.
	inspecting chan struct{}

	// mu guards the maps below, which go by the model's id.
	mu        sync.Mutex
	governors map[string]*governor
	warmers   map[string]*warmer
	habits    map[string]habits
	servings  map[string]serving
	lapses    map[string]*lapse
}

func (c *Client) newProvider(settings config.Provider) *provider {
	settings.IdleTimeout = cmp.Or(settings.IdleTimeout, defaultIdleTimeout)
	settings.RetryTimeout = cmp.Or(settings.RetryTimeout, defaultRetryTimeout)
	return &provider{
		Provider: settings, catalog: c.catalog, inspecting: make(chan struct{}, 1),
		governors: map[string]*governor{}, warmers: map[string]*warmer{},
		habits: map[string]habits{}, servings: map[string]serving{}, lapses: map[string]*lapse{},
	}
}

// A Request asks a model for the next turn of a conversation.
type Request struct {
	// Model comes from Resolve.
	Model  Model
	System string
	// SharedSystem is the length in bytes of the start of System that other roles send too.
	SharedSystem int
	Turns        []facade.Turn
	Tools        []Tool
	// Permit is facade.Task's. Nil permits every attempt.
	Permit func(context.Context) error
	// Stream is facade.Task's, and may be nil.
	Stream func(soFar string)
	// MayLapse ends the request with ErrLapsed where it would wait or stop for a quota or an outage.
	MayLapse bool
	// Urgent sends it without waiting for another request to warm the cache.
	Urgent bool

	// shared is set by the warmer.
	shared sharedMark
}

// A Reply is a model's whole turn, and what the attempt that gave it cost. Each of its tool
// calls has an id of its own.
type Reply struct {
	Turn  facade.Turn
	Usage facade.Usage
}

// New makes a Client. It does no I/O.
func New(opts Options) *Client {
	transport := opts.Transport
	if transport == nil {
		transport = newTransport()
	}
	c := &Client{
		acp:           &provider{Provider: config.Provider{Name: config.ACP, Declared: true, Models: slices.Sorted(maps.Keys(opts.Settings.Agents))}},
		agents:        agentNames(opts.Settings),
		aliases:       opts.Settings.Aliases,
		defaultModel:  opts.Settings.Model,
		defaultSource: opts.Settings.ModelSource,
		fallback:      opts.Settings.Fallback,
		catalog:       sync.OnceValues(func() (*catalog.Catalog, error) { return catalog.Load(opts.Settings.StateDir) }),
		settingsFile:  opts.Settings.File(),
		userAgent:     strings.TrimSuffix("glmflow/"+opts.Version, "/"),
		firstDelay:    cmp.Or(opts.FirstDelay, defaultFirstDelay),
		wall:          func() time.Time { return time.Now().Round(0) },
		http: &http.Client{
			Transport: transport,
			// A redirect would carry the key and the conversation to an address nobody chose.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	if opts.SharesLimits && opts.Settings.StateDir != "" {
		c.ledgers = filepath.Join(opts.Settings.StateDir, "limits")
	}
	for _, p := range opts.Settings.Providers {
		c.providers = append(c.providers, c.newProvider(p))
	}
	return c
}

// Close releases the connections that no request is using, and the pauses that other processes keep for this one.
func (c *Client) Close() {
	c.http.CloseIdleConnections()
	for _, p := range c.providers {
		p.mu.Lock()
		governors := slices.Collect(maps.Values(p.governors))
		p.mu.Unlock()
		for _, g := range governors {
			g.leave()
		}
	}
}

// host names the server in messages. The rest of its address may hold credentials.
func (p *provider) host() string {
	if u, err := url.Parse(p.BaseURL); err == nil {
		return u.Host
	}
	return p.Name
}
