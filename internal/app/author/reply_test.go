package author

import "testing"

func TestTheScriptIsTheLongestBlock(t *testing.T) {
	for reply, want := range map[string]string{
		"return 1": "return 1\n",
		"Here:\r\n```ts\r\nreturn 1\r\n```\r\nDone.":       "return 1\n",
		"```sh\nls\n```\n```ts\nreturn 12345":              "return 12345\n",
		"````ts\nconst fence = `\n```\n`\n````\nThat's it": "const fence = `\n```\n`\n",
		" \n": "",
	} {
		if got := scriptIn(reply); got != want {
			t.Errorf("%q gives %q, want %q", reply, got, want)
		}
	}
}

func TestNamesComeFromTheFirstWords(t *testing.T) {
	for sentence, want := range map[string]string{"Review ../the Go files, one by one": "review-the-go-files-one", "检查": "workflow"} {
		if got := slugOf(sentence); got != want {
			t.Errorf("%q gives %q, want %q", sentence, got, want)
		}
	}
}
