package workspace

import (
	"os"
	"os/signal"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAReadWaitsForALease(t *testing.T) {
	w := prepare(t, "", "printf text > a")
	holder, err := os.Open(filepath.Join(w.root, "a"))
	if err != nil {
		t.Fatal(err)
	}
	wanted := make(chan os.Signal, 1)
	signal.Notify(wanted, unix.SIGIO)
	defer close(wanted)
	defer signal.Stop(wanted)
	if _, err := unix.FcntlInt(holder.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
		t.Skip("this file system has no leases: ", err)
	}
	go func() {
		<-wanted
		_ = holder.Close()
	}()
	if data, err := w.ReadFile("a", 100); string(data) != "text" || err != nil {
		t.Errorf("got %q and %v", data, err)
	}
}
