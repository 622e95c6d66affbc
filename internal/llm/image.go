package llm

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
)

// maxImageBytes makes 5 MiB of base64, which is the lowest limit among the known providers.
const maxImageBytes = 5 << 20 / 4 * 3

// withSendableImages puts a note in the place of each image that the model cannot be sent.
func withSendableImages(m Model, turn facade.Turn, refused bool) facade.Turn {
	images := turn.Images
	turn.Images = nil
	for _, image := range images {
		var reason string
		switch {
		case !m.takesImages():
			reason = "this model does not take images"
		case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.Type):
			reason = "only PNG, JPEG, GIF and WebP can be sent"
		case len(image.Data) == 0 || len(image.Data) > maxImageBytes:
			reason = fmt.Sprintf("its size must be from 1 to %d bytes", maxImageBytes)
		case refused:
			reason = "the provider refused the images of this conversation"
		default:
			turn.Images = append(turn.Images, image)
			continue
		}
		note := fmt.Sprintf("[An image (%.40s, %d bytes) is left out: %s.]", image.Type, len(image.Data), reason)
		turn.Text = strings.TrimPrefix(turn.Text+"\n"+note, "\n")
	}
	return turn
}

// imagesCaption introduces the images of a tool's result, where they follow it in a message of their own.
func imagesCaption(result facade.Turn) string {
	return "The result of tool call " + result.ToolCallID + " has these images:"
}

func dataURL(image facade.Image) string {
	return "data:" + image.Type + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
