package host

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/replies"
)

func TestAReplyCanBeReadUntilItIsATurn(t *testing.T) {
	const key = "sk-0123456789abcdefs"
	home := t.TempDir()
	settings, err := config.Load([]string{"GLMFLOW_HOME=" + home, "ZAI_API_KEY=" + key}, home)
	if err != nil {
		t.Fatal(err)
	}
	e := New(settings, nil)
	read := func() string {
		text, err := replies.Read(settings.StateDir, "run", "ask#1@1")
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	heard := ""
	task, end := e.publishing(facade.Task{
		Run: "run", Call: facade.Call{Node: "ask#1@1"},
		Stream: func(soFar string) { heard = soFar },
		Record: func(context.Context, facade.Progress) error {
			if text := read(); text != "" {
				t.Errorf("%q is still there when its turn is recorded", text)
			}
			return nil
		},
	})
	task.Stream("中 " + key + " and " + key[:12])
	for deadline := time.Now().Add(time.Minute); read() == "" && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	if text := read(); text != "中 [redacted] and " || heard == "" {
		t.Errorf("got %q, and the task's own listener %q", text, heard)
	}
	_ = task.Record(t.Context(), facade.Progress{Turns: []facade.Turn{{Speaker: facade.SpeakerModel}}})
	end()
	e.Release(t.Context(), "run", false)
	if _, err := os.Stat(replies.Dir(settings.StateDir, "run")); err == nil {
		t.Error("the folder outlasts the launch")
	}
}

func TestNoPartOfAKeyEndsAGrowingText(t *testing.T) {
	secrets := []string{"sk-123s-longer", "sk-123s", "other-key"}
	for text, want := range map[string]string{
		"a sk-1": "a ", "a sk-123s": "a ", "a sk-123s-lo": "a ", "a sk-123s.": "a sk-123s.", "a oth": "a ", "plain.": "plain.",
	} {
		if got := withoutUnfinished(text, secrets); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
