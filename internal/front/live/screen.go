// Package live draws a run or a goal on a terminal while it goes on.
//
// The frame is drawn below the cursor, which rests on a line of its own. Lines that are to stay go
// above that, and an answer is typed on it. So the terminal does its own echo and line editing, and
// no mode of it is ever left changed, however the process ends.
package live

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

const (
	lookEvery = 200 * time.Millisecond
	// maxUnwritten bounds the lines that wait for an answer to be typed, or for a terminal that is held.
	maxUnwritten = 1000
	maxHeight    = 40
	prompt       = "> "
	// outdated stands for a frame that is on the screen, and equals no new one.
	outdated = "?"
)

// The control sequences, all of them a VT100's.
const (
	down        = "\x1bD" // It keeps the column, and scrolls at the bottom.
	up          = "\x1b[%dA"
	saveCursor  = "\x1b7"
	backToSaved = "\x1b8"
	eraseRight  = "\x1b[K"
	eraseBelow  = "\x1b[J"
	wrapOff     = "\x1b[?7l"
	wrapOn      = "\x1b[?7h"
)

// A Screen is safe for concurrent use.
type Screen struct {
	file   *os.File
	colour bool
	look   func() Scene

	wake, closing, closed chan struct{}
	closeOnce             sync.Once

	mu        sync.Mutex
	unwritten []string
	dropped   int
	isClosed  bool

	// drawing guards the rest, and is held while the terminal is written to.
	drawing sync.Mutex
	scene   Scene
	// drawn is the frame that is on the screen.
	drawn string
	// savedIn is the size of the window when the frame saved the cursor's place, or zero if it did not.
	savedIn [2]int
	// question is the one that is open, and asked says that the cursor is at its prompt.
	question string
	asked    bool
}

// Open starts to draw on a terminal. look is called on one goroutine, several times a second.
func Open(file *os.File, colour bool, look func() Scene) *Screen {
	s := &Screen{
		file:    file,
		colour:  colour,
		look:    look,
		wake:    make(chan struct{}, 1),
		closing: make(chan struct{}),
		closed:  make(chan struct{}),
	}
	go s.loop(notifyOfSuspend())
	return s
}

// Print writes clean text that stays. It does not wait for the terminal while the screen is open.
func (s *Screen) Print(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.isClosed:
		s.write(text + "\n")
	case len(s.unwritten) == maxUnwritten:
		s.dropped++
	default:
		s.unwritten = append(s.unwritten, text)
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Ask shows a clean question with a prompt under it. Nothing that is printed comes between the two, until
// answered is called.
func (s *Screen) Ask(question string) (answered func()) {
	set := func(question string) {
		s.drawing.Lock()
		defer s.drawing.Unlock()
		if s.asked { // What was typed and not entered goes.
			s.erase()
		}
		s.question = question
		s.draw()
	}
	set(question)
	return func() { set("") }
}

// Entered tells of a line that was read from the terminal. Its echo has moved the cursor into the
// frame, as has that of any line after it. Only an answer stays on the screen.
func (s *Screen) Entered(line string) {
	s.drawing.Lock()
	defer s.drawing.Unlock()
	switch width, _ := s.size(); {
	case !s.asked:
		s.goBack("\r")
	case strings.TrimSpace(line) == "":
		s.goBack("")
	case uniseg.StringWidth(prompt+line) <= width: // Of a longer one, it is unknown which row was saved.
		s.goBack("\r\n")
	}
	s.drawn = outdated
	s.draw()
}

// goBack returns the cursor to where the frame left it, and writes then. A resize has moved that place.
func (s *Screen) goBack(then string) {
	if width, height := s.size(); s.savedIn == [2]int{width, height} && InForeground(s.file) {
		s.write(backToSaved + then)
		s.drawn = outdated
	}
}

// undoTypeAhead takes back the echo of lines that nothing has read, and that may be for the shell.
func (s *Screen) undoTypeAhead() {
	if !s.asked && hasLine(s.file) {
		s.goBack("\r")
	}
}

// Close takes the frame away, and leaves the run's phases and latest logs. It may be called again.
func (s *Screen) Close() {
	s.closeOnce.Do(func() { close(s.closing) })
	<-s.closed
}

func (s *Screen) loop(suspends chan os.Signal) {
	defer close(s.closed)
	defer signal.Stop(suspends)
	tick := time.NewTicker(lookEvery)
	defer tick.Stop()
	for {
		select {
		case <-s.wake:
			s.drawing.Lock()
		case <-tick.C:
			scene := s.look()
			s.drawing.Lock()
			s.scene = scene
		case <-suspends:
			s.drawing.Lock()
			s.erase()
			suspend()
		case <-s.closing:
			s.finish()
			return
		}
		s.draw()
		s.drawing.Unlock()
	}
}

func (s *Screen) finish() {
	s.drawing.Lock()
	defer s.drawing.Unlock()
	s.erase()
	width, _ := s.size()
	rows := s.look().last(width)
	s.mu.Lock()
	defer s.mu.Unlock()
	text := s.takeUnwritten()
	for _, r := range rows {
		text += r.render(width, s.colour) + "\n"
	}
	s.isClosed = true
	s.write(text)
}

// erase takes away the frame, and the line that the cursor is on.
func (s *Screen) erase() {
	s.undoTypeAhead()
	if (s.drawn != "" || s.asked) && InForeground(s.file) {
		s.write("\r" + eraseBelow)
	}
	s.drawn, s.savedIn, s.asked = "", [2]int{}, false
}

func (s *Screen) takeUnwritten() (text string) {
	if s.dropped > 0 {
		s.unwritten = append(s.unwritten, fmt.Sprintf("(%d more lines are left out)", s.dropped))
	}
	if len(s.unwritten) > 0 {
		text = strings.Join(s.unwritten, "\n") + "\n"
	}
	s.unwritten, s.dropped = nil, 0
	return text
}

// draw brings the terminal up to date, in one write. In the background it only prints, as the screen is another's.
func (s *Screen) draw() {
	s.mu.Lock()
	text, isClosed, inFront := "", s.isClosed, InForeground(s.file)
	if !s.asked || !inFront {
		text = s.takeUnwritten()
	}
	s.mu.Unlock()
	if isClosed || !inFront {
		s.drawn, s.savedIn, s.asked = "", [2]int{}, false
		s.write(text)
		return
	}
	s.undoTypeAhead()
	if s.question != "" && !s.asked {
		text, s.asked = text+s.question+"\n"+prompt, true
	}
	if text != "" {
		text, s.drawn = "\r"+eraseBelow+text, ""
	}
	if frame, savedIn := s.frame(); frame != s.drawn {
		text, s.drawn, s.savedIn = text+frame, frame, savedIn
	}
	s.write(text)
}

// frame returns the text that draws the scene below the cursor, and puts the cursor back.
func (s *Screen) frame() (text string, savedIn [2]int) {
	width, height := s.size()
	savedIn = [2]int{width, height}
	// The question must stay in sight, and so must the cursor's line.
	for line := range strings.Lines(s.question) {
		height -= len(line)/width + 1
	}
	rows := s.scene.frame(width, min(height-2, maxHeight))
	if len(rows) == 0 {
		return eraseBelow, [2]int{}
	}
	// Without wrapping, a terminal that takes a character to be wider cannot shift the rows.
	text = eraseRight + strings.Repeat(down, len(rows)) + fmt.Sprintf(up, len(rows)) + saveCursor + wrapOff
	for _, r := range rows {
		text += "\r\n" + r.render(width, s.colour) + eraseRight
	}
	return text + eraseBelow + wrapOn + backToSaved, savedIn
}

// size leaves the last column free, as erasing from there would take its character too.
func (s *Screen) size() (width, height int) {
	width, height, err := term.GetSize(int(s.file.Fd()))
	if err != nil || width < 2 || height < 1 {
		width, height = 80, 24
	}
	return width - 1, height
}

// write ignores errors, as a run goes on even if nobody reads it.
func (s *Screen) write(text string) {
	if text != "" {
		_, _ = s.file.WriteString(text)
	}
}
