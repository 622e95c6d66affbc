package llm

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/glmflow/glmflow/facade"
)

// overflowWording matches the ways in which servers say that a request is too long, in small
// letters. It goes by the shape of the sentence, since each server has its own and changes it.
var overflowWording = sync.OnceValue(func() *regexp.Regexp {
	const window = `context[ _](length|window|size|limit)`
	return regexp.MustCompile(strings.Join([]string{
		`(exceed|longer than|larger than|greater than|more than|beyond|overflow|not fit|maximum|max\b).{0,60}` + window,
		window + `.{0,60}(exceed|overflow|is full|too small|reached)`,
		`\b(prompt|input|request|conversation|context|messages?|payload)( is| was| are)?[ _]too[ _](long|large|big)`,
		`\b(input|prompt)s?\b.{0,60}(exceed|longer than).{0,60}(token|length|maximum|limit)`,
		`\btokens?\b.{0,40}\bbut the configured context`,
		`exceed.{0,20}token limit|token limit (was |is )?exceed|too many (total |input |prompt |text )*tokens`,
		`maximum (prompt|input|model|sequence) length|max_model_len|max_seq_len|range of input length`,
		`reduce the length|body exceeds \d+ bytes|tokens \+ .max_new_tokens`,
		`(输入|上下文|请求|prompt).{0,20}(超长|过长|超出|超过)`,
	}, "|"))
})

// saysTooLong reports whether the server blames the length of the conversation.
func (f *fault) saysTooLong(status int) bool {
	if status == http.StatusRequestEntityTooLarge {
		return true
	}
	// One image or one tool that is too large has a cure of its own.
	blamesPart := f.mentions("image", "schema", "tools[", "tools.") && !f.mentions("context", "token")
	return !blamesPart && overflowWording().MatchString(f.text())
}

// An unexplained error is a stop for a refusal whose cause glmflow has not recognized.
type unexplained struct{ *facade.Stop }

func (u unexplained) Unwrap() error { return u.Stop }

// MayBeOverflow reports whether an error of Complete is a refusal for no known cause. For a large
// request, that may be a server's own way of saying that it is too long.
func MayBeOverflow(err error) bool {
	_, ok := errors.AsType[unexplained](err)
	return ok
}

// isUnexplained leaves out the statuses by which a gateway says that the server behind it is down.
func (f *fault) isUnexplained() bool {
	return f.class == classInvalid || f.class == classPassing && !f.broken && f.status != 0 && f.status <= http.StatusInternalServerError
}
