package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func (e *element) String() string {
	text := e.Text
	for _, child := range e.Children {
		text += child.String()
	}
	if e.Tag == "" || e.Tag == "span" || e.Tag == "div" {
		return text
	}
	return fmt.Sprintf("%s%s{%s}", e.Tag, e.Attributes["href"], text)
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"# A *b* **c**":                             "h3{A em{b} strong{c}}",
		"a &amp; \\*b `&amp; \\*`":                  "p{a & *b code{&amp; \\*}}",
		"List<String> <script>x</script>":           "p{List<String> <script>x</script>}",
		"<script>\nx\n</script>":                    "pre{<script>\nx\n</script>}",
		"[a](https://example.com/?a=1&amp;b)":       "p{ahttps://example.com/?a=1&b{a}}",
		"[a](javascript:x) [b](JaVa&#115;cript:x)":  "p{a b}",
		"[a](/api/runs) [b](//example.com) [c](#x)": "p{a b c}",
		"![a](data:image/png;base64,AA)":            "p{image: a}",
		"a|b\n-|-\n1|~~2~~":                         "table{tr{th{a}th{b}}tr{td{1}td{del{2}}}}",
		"**结论：**可以":                                 "p{strong{结论：}可以}",
		"他说**“可以”**，又说*（也许）*吧":                      "p{他说strong{“可以”}，又说em{（也许）}吧}",
		"用**`a()`**和~~旧的。~~新的":                      "p{用strong{code{a()}}和del{旧的。}新的}",
		"**注意：**use **A。**と**B。**です":                "p{strong{注意：}use strong{A。}とstrong{B。}です}",
		"**甲（*乙*）**丙":                               "p{strong{甲（em{乙}）}丙}",
		"甲 * 乙 * 丙，变量_名_字 **Note:**x":               "p{甲 * 乙 * 丙，变量_名_字 **Note:**x}",
		"1. a\r\n2. b\r\n":                          "ol{li{a}li{b}}",
	} {
		if got := parseMarkdown([]byte(source)).String(); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestMarkdownThatWouldBeSlowIsPlainText(t *testing.T) {
	for source, tame := range map[string]bool{
		strings.Repeat(">", 1000) + "a":           false,
		strings.Repeat("- ", 1000) + "a":          false,
		strings.Repeat("[a](", 50_000):            false,
		strings.Repeat("| `a` | *b* |\n", 10_000): true,
		strings.Repeat("- [a](b) `c`\n", 10_000):  true,
		strings.Repeat("-", 200):                  true,
	} {
		var p preview
		if p.show("text/markdown", []byte(source)); (p.Markdown != nil) != tame || (p.Text == "") != tame {
			t.Errorf("%.20q is not shown as tame=%t", source, tame)
		}
	}
}

func FuzzMarkdownHasOnlyHarmlessElements(f *testing.F) {
	f.Add("# a\n<a href=x onclick=y>[b](vbscript:c) <mailto:a@example.com> ![d](http://example.com/e)\n\n3. x\n\n|a|\n|:-:|\n|b|")
	tags := strings.Fields("div span p a br pre code em strong del h3 h4 h5 h6 ul ol li hr blockquote table tr th td")
	f.Fuzz(func(t *testing.T, source string) {
		var visit func(*element)
		visit = func(e *element) {
			scheme, _, _ := strings.Cut(e.Attributes["href"], ":")
			if e.Tag != "" && !slices.Contains(tags, e.Tag) || !slices.Contains([]string{"", "http", "https", "mailto"}, scheme) {
				t.Errorf("%+v", *e)
			}
			for _, child := range e.Children {
				visit(child)
			}
		}
		visit(parseMarkdown([]byte(source)))
	})
}
