package textfile

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func inUTF16(t *testing.T, text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, mark).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestSavedFormsGiveTheSameText(t *testing.T) {
	const want = "log(\"评审\");\nreturn 1;\n"
	crlf := strings.ReplaceAll(want, "\n", "\r\n")
	for name, saved := range map[string]string{
		"lf":      want,
		"crlf":    crlf,
		"cr":      strings.ReplaceAll(want, "\n", "\r"),
		"bom":     "\uFEFF" + crlf,
		"utf16le": inUTF16(t, crlf, unicode.LittleEndian, unicode.UseBOM),
		"utf16be": inUTF16(t, crlf, unicode.BigEndian, unicode.UseBOM),
	} {
		if got, err := Clean([]byte(saved)); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	const unmarked = "UTF-16 without a byte order mark (it holds a NUL byte); check the path, or save it as UTF-8"
	for input, want := range map[string]string{
		"\x7fELF\x02\x01\x00\x00":       "binary file",
		"\xFF\xFE\x00\x00a\x00\x00\x00": "UTF-32",
		"ok\ncaf\xe9\n":                 "line 2 is not valid UTF-8",
		"\uFEFFok\ncaf\xe9\n":           "line 2 is not valid UTF-8",
		strings.Repeat("x", 2049):       "limit of 2 KiB",

		inUTF16(t, "return 1;\r\n", unicode.LittleEndian, unicode.IgnoreBOM): unmarked,
		inUTF16(t, "return 1;\r\n", unicode.BigEndian, unicode.IgnoreBOM):    unmarked,
	} {
		if _, err := ReadFrom(strings.NewReader(input), 2048); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDecodeChangesOnlyWhatHasAMark(t *testing.T) {
	for input, want := range map[string]string{
		"":                     "",
		"\xFF\xFE":             "",
		"\uFEFF":               "",
		"\xFF\xFEa\x00b":       "a\uFFFD",
		"caf\xe9\r\n":          "caf\xe9\r\n",
		"t\x00e\x00x\x00t\x00": "t\x00e\x00x\x00t\x00",
	} {
		if got := string(Decode([]byte(input))); got != want {
			t.Errorf("%q gives %q, want %q", input, got, want)
		}
	}
}

func TestClipCutsBetweenCharacters(t *testing.T) {
	for limit, want := range map[int]string{0: "…", 1: "a…", 3: "a…", 4: "a评…", 7: "a评审", 8: "a评审"} {
		if got := Clip("a评审", limit); got != want {
			t.Errorf("at %d bytes: got %q, want %q", limit, got, want)
		}
	}
}
