package mcp

import "testing"

func TestShorteningCountsCharacters(t *testing.T) {
	if part, total := sliceChars("aé😀z", 1, 2); part != "é😀" || total != 4 {
		t.Errorf("got %q of %d", part, total)
	}
	if part, total := sliceChars("aé", 5, 2); part != "" || total != 2 {
		t.Errorf("past the end, got %q of %d", part, total)
	}
	if got := cutWithDirections("ééé", 3, "read on"); got != "ééé" {
		t.Errorf("a text that fits became %q", got)
	}
	if got := cutWithDirections("ééé", 2, "read on"); got != "éé… [cut: 3 characters; read on]" {
		t.Errorf("got %q", got)
	}
	// The quotes around a string do not count.
	if got, total := fitValue([]byte(`"ééé"`), 3); string(got) != `"ééé"` || total != 0 {
		t.Errorf("a value that fits became %s, of %d", got, total)
	}
	if got, total := fitValue([]byte(`"ééé"`), 2); string(got) != `"éé"` || total != 3 {
		t.Errorf("got %s of %d", got, total)
	}
}
