package worktree

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// git talks to a filter process in packets. Each starts with its length, in four hexadecimal digits
// that count themselves. A length of zero ends a list, or a content.
const (
	packetHeaderBytes = 4
	maxPacketBytes    = 65520
	endOfPackets      = "0000"
)

// readPacket copies what the next packet holds. It returns false at the end of a list or a content.
func readPacket(in io.Reader, out io.Writer) (bool, error) {
	header := make([]byte, packetHeaderBytes)
	if _, err := io.ReadFull(in, header); err != nil || string(header) == endOfPackets {
		return false, err
	}
	length, err := strconv.ParseInt(string(header), 16, 32)
	if err != nil || length < packetHeaderBytes {
		return false, fmt.Errorf("%q is no length of a packet", header)
	}
	_, err = io.CopyN(out, in, length-packetHeaderBytes)
	return err == nil, err
}

// readPackets copies a content.
func readPackets(in io.Reader, out io.Writer) error {
	for {
		if more, err := readPacket(in, out); !more {
			return err
		}
	}
}

// readPacketList reads packets that each hold KEY=VALUE and a line end.
func readPacketList(in io.Reader) (map[string]string, error) {
	const mostPackets = 32
	values := map[string]string{}
	for range mostPackets {
		var line strings.Builder
		if more, err := readPacket(in, &line); !more {
			return values, err
		}
		key, value, _ := strings.Cut(strings.TrimSuffix(line.String(), "\n"), "=")
		values[key] = value
	}
	return nil, errors.New("a list of packets has no end")
}

// writePackets sends a content.
func writePackets(out io.Writer, content io.Reader) error {
	data := make([]byte, maxPacketBytes-packetHeaderBytes)
	for {
		n, err := content.Read(data)
		if n > 0 {
			if _, err := fmt.Fprintf(out, "%04x%s", n+packetHeaderBytes, data[:n]); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			_, err = io.WriteString(out, endOfPackets)
			return err
		}
		if err != nil {
			return err
		}
	}
}

// writePacketList sends a packet for each line.
func writePacketList(out io.Writer, lines ...string) error {
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "%04x%s\n", len(line)+1+packetHeaderBytes, line)
	}
	_, err := io.WriteString(out, text.String()+endOfPackets)
	return err
}
