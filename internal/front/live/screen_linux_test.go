package live

import (
	"bufio"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// A desk is a Screen on a pseudo-terminal. Its scene never changes, so only keys cause a redraw.
type desk struct {
	*Screen
	t         *testing.T
	keys, tty *os.File

	mu     sync.Mutex
	window *vt.Emulator
}

const stillFrame = "audit.ts  running  12345678\ncost $1.50/$10.00   tokens 1.2M   time 0s\n\n· Find"

func newDesk(t *testing.T) *desk {
	keys, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	s := &story{now: time.Unix(0, 0)}
	s.tell(launched())
	scene := s.scene("Find")
	d := &desk{Screen: Open(tty, false, func() Scene { return scene }), t: t, keys: keys, tty: tty, window: vt.NewEmulator(80, 24)}
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = keys.WriteTo(d) })
	t.Cleanup(func() {
		d.Close()
		_ = tty.Close()
		reading.Wait()
		_ = keys.Close()
	})
	d.Print("before")
	d.shows("before\n\n" + stillFrame)
	return d
}

func (d *desk) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.window.Write(p)
}

func (d *desk) shows(want string) {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		d.mu.Lock()
		got := strings.TrimSpace(regexp.MustCompile(` +\n`).ReplaceAllString(d.window.String(), "\n"))
		d.mu.Unlock()
		if got == want {
			return
		} else if time.Now().After(deadline) {
			d.t.Fatalf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

// press types keys, and holds back redraws until the screen shows their echo.
func (d *desk) press(keys, echoed string) {
	d.t.Helper()
	d.drawing.Lock()
	defer d.drawing.Unlock()
	if _, err := d.keys.WriteString(keys); err != nil {
		d.t.Fatal(err)
	}
	d.shows(echoed)
}

func TestLinesThatAreTypedAheadLeaveNoTrace(t *testing.T) {
	d := newDesk(t)
	d.press("ls\n\n\n!", "before\nls\n"+strings.Replace(stillFrame, "\n\n", "\n!\n", 1))
	d.Print("after")
	d.shows("before\nafter\n\n" + stillFrame)
	if line, _ := bufio.NewReader(d.tty).ReadString('\n'); line != "ls\n" {
		t.Errorf("the shell gets %q", line)
	}
}

func TestOnlyAnAnswerStaysOfWhatIsEntered(t *testing.T) {
	d := newDesk(t)
	answered, typed := d.Ask("Well?"), bufio.NewScanner(d.tty)
	enter := func(lines int) {
		for ; lines > 0 && typed.Scan(); lines-- {
			d.Entered(typed.Text())
		}
	}
	asking, spoilt := "before\nWell?\n>\n"+stillFrame, strings.Replace(stillFrame, "\n\n", "\n!\n", 1)
	d.shows(asking)
	d.press("\n\n\n!", "before\nWell?\n>\n"+spoilt)
	enter(3)
	d.shows(asking)
	d.press("yes\n\n\n!", "before\nWell?\n> yes\n"+spoilt)
	enter(3)
	answered()
	d.shows("before\nWell?\n> yes\n\n" + stillFrame)
}
