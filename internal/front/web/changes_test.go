package web

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestEachFileOfAPatchIsCutByItself(t *testing.T) {
	git := exec.Command("sh", "-c", `git init -q . && git config user.name a && git config user.email a@example.com
		echo old > link; echo 1 > mode; printf 'diff --git a/x b/x\n-- gone\n' > 'z last'; git add . && git commit -qm start
		seq 300000 > a.lock; printf '\0' > binary; chmod +x mode; ln -sf mode link; echo 好 > '结论 "1".md'; echo '++ new' > 'z last'
		git add . && git diff --cached --no-renames`)
	git.Dir, git.Env = t.TempDir(), append(git.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	patch, err := git.Output()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, file := range splitPatch(string(patch)) {
		got = append(got, fmt.Sprintf("%s +%d -%d %t %.12s", file.Path, file.Added, file.Removed, file.IsCut, file.Patch))
		if len(file.Patch) > filePatchBytes+len("…") {
			t.Errorf("%s has %d bytes", file.Path, len(file.Patch))
		}
	}
	want := `a.lock +300000 -0 true @@ -0,0 +1,3
binary +0 -0 false The file is 
link +1 -1 false @@ -1 +0,0 @
mode +0 -0 false old mode 100
z last +1 -2 false @@ -1,2 +1 @
结论 "1".md +1 -0 false @@ -0,0 +1 @`
	if strings.Join(got, "\n") != want {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}
