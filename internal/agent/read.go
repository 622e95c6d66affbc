package agent

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/glmflow/glmflow/facade"
)

const (
	maxReadLines  = 2000
	maxLineBytes  = 4000
	maxImageBytes = 3 << 20
	// binarySample is how much of a file is searched for a NUL, as git does.
	binarySample = 8000
)

func (w workbench) readTool() tool {
	return readOnly(newTool("read_file",
		fmt.Sprintf("Read a text file, or look at an image. Each line comes after its number and a tab, which are not part of the file. One call gives at most %d lines or %d KiB.", maxReadLines, maxOutputBytes>>10),
		w.read,
		param{name: "path", kind: "string", about: "The file, relative to the workspace.", required: true},
		param{name: "offset", kind: "integer", about: "The number of the first line to read. Leave it out to start at the top."},
		param{name: "limit", kind: "integer", about: "How many lines to read. Leave it out to read the whole file."},
	))
}

func (w workbench) read(ctx context.Context, args arguments) (string, error) {
	path := args.text("path")
	first, limit := max(args.number("offset"), 1), min(cmp.Or(args.number("limit"), maxReadLines), maxReadLines)
	args.touched.Read = w.Names(path)
	file, err := w.OpenFile(path)
	if err != nil {
		return "", w.withPathHint(path, err)
	}
	defer func() { _ = file.Close() }()
	start, err := io.ReadAll(io.LimitReader(file, maxEditBytes+1))
	if err != nil {
		return "", fmt.Errorf("read %s: %w", path, err)
	}
	if kind := http.DetectContentType(start); slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) && len(start) <= maxImageBytes {
		args.result.Images = []facade.Image{{Type: kind, Data: start}}
		return fmt.Sprintf("%s is an image of %d bytes.", path, len(start)), nil
	}
	if len(start) <= maxEditBytes && args.touched.Read != nil {
		args.saw(args.touched.Read[0], start)
	}
	room := min(64<<10, binarySample+3*len(start)) // Decoding makes at most three bytes of one.
	reader := bufio.NewReaderSize(transform.NewReader(io.MultiReader(bytes.NewReader(start), file), unicode.BOMOverride(transform.Nop)), room)
	if start, _ := reader.Peek(binarySample); bytes.IndexByte(start, 0) >= 0 {
		return "", fmt.Errorf("%s is a binary file; look at it with a command in shell", path)
	}
	var out strings.Builder
	for number := 1; ; number++ {
		line, err := nextLine(ctx, reader)
		switch {
		case errors.Is(err, io.EOF) && number == 1:
			return "(the file is empty)", nil
		case errors.Is(err, io.EOF) && number <= first:
			return "", fmt.Errorf("%s ends at line %d, before offset %d", path, number-1, first)
		case errors.Is(err, io.EOF):
			return out.String(), nil
		case err != nil:
			return "", fmt.Errorf("read %s: %w", path, err)
		case number < first:
			continue
		}
		if line = w.clean(line); len(line) > maxLineBytes {
			line = clip(line, maxLineBytes) + " (for the rest of this line, use shell)"
		}
		if number-first == limit || out.Len()+len(line) > maxOutputBytes {
			return fmt.Sprintf("%s(the file goes on; for the rest, read %s with offset %d and no limit)", out.String(), path, number), nil
		}
		fmt.Fprintf(&out, "%d\t%s\n", number, line)
	}
}

// nextLine returns a line without its ending. Of one that overflows the reader's buffer, it
// returns the start and skips the rest.
func nextLine(ctx context.Context, reader *bufio.Reader) (string, error) {
	start, more, err := reader.ReadLine()
	line := string(start)
	for more && err == nil && ctx.Err() == nil {
		if _, more, err = reader.ReadLine(); errors.Is(err, io.EOF) {
			return line, nil
		}
	}
	return line, cmp.Or(err, ctx.Err())
}
