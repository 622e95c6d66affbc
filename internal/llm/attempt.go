package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"
)

// An exchange is one attempt at a request. Even with a fault, its draft holds the tokens that
// were reported.
type exchange struct {
	draft
	// watchdog ends the attempt. Only what the model adds to its reply puts it off.
	watchdog *watchdog
	idle     time.Duration

	// stream is the request's Stream.
	stream func(soFar string)
	// begun, if set, is called at the reply's first event. Headers and keep-alives may come before the model has read the request.
	begun func()

	// fault is nil if the draft is a whole reply. took leaves out any time asleep.
	fault *fault
	took  time.Duration
	// taken says that the server began its reply with a status of success.
	taken bool
}

func (c *Client) newExchange(m Model, cancel func()) *exchange {
	idle := m.provider.IdleTimeout
	return &exchange{draft: draft{protocol: m.protocol()}, idle: idle, watchdog: newWatchdog(idle, c.wall, cancel)}
}

// attempt sends the request once. Its error is that of the call's report.
func (k *call) attempt(ctx context.Context, t *ticket) (*exchange, error) {
	c, m, p := k.client, k.out.request.Model, k.model.provider
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	x := c.newExchange(m, cancel)
	x.stream, x.begun = k.out.request.Stream, k.departure.answered
	defer x.watchdog.stop()
	accepted := time.AfterFunc(k.governor.grace(), func() { k.governor.accepted(t) })
	defer accepted.Stop()
	// The server cannot refuse what it has not got, so the grace runs from the connection.
	var dialling atomic.Bool
	began := time.Now()
	trace := &httptrace.ClientTrace{
		GetConn: func(string) {
			dialling.Store(true)
			accepted.Stop()
		},
		GotConn: func(info httptrace.GotConnInfo) {
			dialling.Store(false)
			if !info.Reused {
				k.governor.connected(time.Since(began))
			}
			accepted.Reset(k.governor.grace())
		},
	}

	c.dropStaleConnections()
	response, f := c.send(httptrace.WithClientTrace(ctx, trace), m, http.MethodPost, m.endpoint(), k.out.body)
	if f == nil {
		defer func() { _ = response.Body.Close() }()
		p.reached.Store(true)
		x.taken = response.StatusCode/100 == 2
		x.watchdog.heard()
		if err := k.online(); err != nil {
			return nil, err
		}
		response.Body = watchedBody{response.Body, x.watchdog}
		if f = x.read(response); f == nil {
			return x, nil
		}
		f.status, f.retryAfter = response.StatusCode, retryAfter(response.Header, time.Now())
		f.serverLag = serverLag(response.Header, time.Now())
	}
	cutOff := f.broken && ctx.Err() != nil
	took, diedAsleep := x.watchdog.stop()
	switch {
	case cutOff && diedAsleep:
		f = &fault{class: classOffline, message: "the connection was lost while this machine slept"}
	case cutOff && dialling.Load() && p.reached.Load():
		f = &fault{class: classOffline, message: fmt.Sprintf("no connection was made in %s", x.idle)}
	case cutOff:
		f = &fault{class: classPassing, message: fmt.Sprintf("the model sent nothing for %s", x.idle), broken: true}
	}
	f.settle(k.model, time.Now())
	if f.class == classBotched {
		x.draft = draft{botched: f.message, usage: x.usage, size: x.size}
		return x, k.online()
	}
	x.fault, x.took = f, took
	if f.class == classOffline || cutOff && dialling.Load() {
		return x, nil
	}
	return x, k.online()
}

// newRequest makes a request for a path below the root of the model's provider.
func (c *Client) newRequest(ctx context.Context, m Model, method, path string, body []byte) (*http.Request, *fault) {
	request, err := http.NewRequestWithContext(ctx, method, m.provider.BaseURL, bytes.NewReader(body))
	if err != nil {
		return nil, &fault{class: classNoEndpoint, message: "the server's address is not valid"}
	}
	request.URL.Path = m.provider.root(request.URL.Path) + path
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "text/event-stream, application/json")
	m.addHeaders(request.Header)
	request.Header.Set("User-Agent", c.userAgent)
	return request, nil
}

func (c *Client) send(ctx context.Context, m Model, method, path string, body []byte) (*http.Response, *fault) {
	request, f := c.newRequest(ctx, m, method, path, body)
	if f != nil {
		return nil, f
	}
	response, err := c.http.Do(request)
	if err != nil {
		// The outer error quotes the address, credentials and all.
		if outer, ok := errors.AsType[*url.Error](err); ok {
			err = outer.Err
		}
		f := &fault{class: classUnreachable, message: err.Error(), broken: true}
		if isOffline(err, m.provider.reached.Load()) {
			f.class = classOffline
		}
		return nil, f
	}
	return response, nil
}
