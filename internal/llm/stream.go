package llm

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	maxErrorBytes = 64 << 10
	// An event of more lines than this must end with its blank line, because each look for whole
	// JSON reads it all again.
	maxEagerLines = 64
	// usageGrace is how long the token counts may take to follow the end of a reply.
	usageGrace = 5 * time.Second
	// closeGrace is how long to wait for the end of the body, which lets its connection be reused.
	closeGrace = 50 * time.Millisecond
)

func (x *exchange) read(response *http.Response) *fault {
	if response.StatusCode/100 == 3 {
		return redirected(response)
	}
	if response.StatusCode/100 != 2 {
		// The status is enough to go on if the body breaks off.
		data, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		var c chunk
		if json.Unmarshal(data, &c) == nil {
			x.addUsage(c.Usage)
		}
		return parseFault(data)
	}
	// Servers label their replies loosely, so the first character decides the format.
	body := bufio.NewReader(response.Body)
	for {
		first, _, err := body.ReadRune()
		if err != nil {
			return brokenOff(err)
		}
		if strings.ContainsRune(" \t\r\n\uFEFF", first) {
			continue
		}
		_ = body.UnreadRune() // It cannot fail right after ReadRune.
		if strings.ContainsRune(":deir", first) {
			return x.readEvents(body)
		}
		return x.readWhole(body)
	}
}

func redirected(response *http.Response) *fault {
	message := "the server redirects the request, and redirects are not followed"
	if to, err := response.Location(); err == nil {
		message += "; it points to " + to.Scheme + "://" + to.Host + to.Path
	}
	return &fault{class: classNoEndpoint, message: message}
}

func brokenOff(err error) *fault {
	message := "the reply broke off before its end"
	if err != nil && !errors.Is(err, io.EOF) {
		message += ": " + err.Error()
	}
	return &fault{class: classPassing, message: message, broken: true}
}

func (x *exchange) readWhole(body io.Reader) *fault {
	var data []byte
	buffer := make([]byte, 32<<10)
	for len(data) <= maxReplyBytes {
		n, err := body.Read(buffer)
		data = append(data, buffer[:n]...)
		if len(bytes.TrimSpace(buffer[:n])) > 0 {
			x.watchdog.allow(x.idle)
		}
		if err == nil {
			continue
		}
		if bytes.HasPrefix(data, []byte("{")) && !json.Valid(data) {
			return brokenOff(err)
		}
		if f := x.add(data, false); f != nil {
			return f
		}
		return x.verdict()
	}
	return tooLarge()
}

// readEvents reads server-sent events. It takes an event as soon as its data is whole JSON,
// because some servers leave out the blank line that should end it.
func (x *exchange) readEvents(body io.Reader) *fault {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxReplyBytes)
	var data []byte
	isError, parts := false, 0
	for lines.Scan() {
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		value = bytes.TrimSpace(value)
		ended := len(lines.Bytes()) == 0
		switch {
		case string(field) == "event":
			isError = string(value) == "error"
		case string(field) == "data" && string(value) == "[DONE]":
			return x.end(body)
		case string(field) == "data" || string(field) == "error":
			isError = isError || string(field) == "error"
			data = append(data, value...)
		case bytes.HasPrefix(field, []byte("{")):
			// A gateway may append a bare error to a stream that has begun.
			data = append(data, lines.Bytes()...)
		}
		if len(data) > maxReplyBytes {
			return tooLarge()
		}
		if len(data) > 0 {
			parts++
		}
		if len(data) > 0 && (ended || parts <= maxEagerLines && json.Valid(data)) {
			if f := x.addEvent(data, isError); f != nil {
				return f
			}
			if x.ended {
				return x.end(body)
			}
			data, parts = data[:0], 0
		}
		isError = isError && !ended
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return tooLarge()
	case x.finish == "":
		return brokenOff(lines.Err())
	}
	return x.verdict()
}

// end judges a reply whose server has said that it is over.
func (x *exchange) end(body io.Reader) *fault {
	x.watchdog.allow(closeGrace)
	_, _ = io.CopyN(io.Discard, body, maxErrorBytes)
	return x.verdict()
}

func (x *exchange) addEvent(data []byte, isError bool) *fault {
	if !isError && (bytes.EqualFold(data, []byte("ping")) || bytes.EqualFold(data, []byte("keep-alive"))) {
		return nil
	}
	size, finish := x.size+x.keptBytes, x.finish
	f := x.add(data, isError)
	if f == nil && x.begun != nil {
		x.begun()
		x.begun = nil
	}
	if x.stream != nil && x.textSoFar() != "" {
		x.stream(x.textSoFar())
	}
	switch {
	case x.finish != finish:
		x.watchdog.allow(min(x.idle, usageGrace))
	case x.size+x.keptBytes > size:
		x.watchdog.allow(x.idle)
	}
	return f
}
