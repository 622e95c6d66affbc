// Package web is the web view: a thin front on package app.
//
// The page is one document with its script and styles inside. It polls the routes under /api, or in
// an exported file reads the same replies from itself. Text reaches the document only as text
// nodes, and no route serves what a run wrote as something that a browser would display.
package web

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/front/bearer"
)

// UsualPort is tried first, so that a page which is left open finds a new server.
const UsualPort = 7334

// A Server is listening on loopback.
type Server struct {
	// listener is bound to a port of 127.0.0.1.
	listener net.Listener
	// token is what every request must bring.
	token string
	// page is what is served at /.
	page *page
	// api serves the routes under /api.
	api http.Handler
}

// Listen takes the port, where zero means any. With orAny, one that is in use gives way to another.
func Listen(a *app.App, port int, orAny bool) (*Server, error) {
	token, err := bearer.Load(filepath.Join(a.StateDir(), "ui-token"))
	if err != nil {
		return nil, err
	}
	page, err := buildPage()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil && orAny {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; give --port a free one, or 0 for any", err)
	}
	return &Server{listener, token, page, newAPI(a).handler()}, nil
}

// URL returns the address to open, which holds the token.
func (s *Server) URL() string {
	return fmt.Sprintf("http://%s/?token=%s", s.listener.Addr(), url.QueryEscape(s.token))
}

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler:           http.HandlerFunc(s.guard),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(s.listener)
	if ctx.Err() == nil {
		return err
	}
	return nil
}

// guard lets through only the page itself and programs that have the token. There is no cookie,
// because a browser would send it to every other port of the machine too.
func (s *Server) guard(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")

	given := bearer.Given(r)
	origin := r.Header.Get("Origin")
	if r.URL.Path == "/" && given == "" {
		given = r.URL.Query().Get("token")
	}
	// Any port will do, since a tunnel may have another.
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	switch {
	case !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host):
		http.Error(w, "This Host is not allowed. Use localhost or 127.0.0.1.", http.StatusForbidden)
	case origin != "" && !strings.EqualFold(origin, "http://"+r.Host):
		http.Error(w, "This Origin is not allowed.", http.StatusForbidden)
	case !bearer.Matches(given, s.token):
		header.Set("WWW-Authenticate", "Bearer")
		const message = "The token is missing or wrong. Open the whole address that glmflow ui printed."
		http.Error(w, message, http.StatusUnauthorized)
	case r.URL.Path == "/" && r.Method == http.MethodGet:
		header.Set("Content-Type", "text/html; charset=utf-8")
		header.Set("Content-Security-Policy", "frame-ancestors 'none'; "+s.page.policy("'self'"))
		_, _ = io.WriteString(w, s.page.document("glmflow", nil))
	default:
		s.api.ServeHTTP(w, r)
	}
}
