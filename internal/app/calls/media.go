package calls

import (
	"cmp"
	"mime"
	"path/filepath"
	"slices"
	"strings"

	"mcp-connect/internal/mcp/wire"
)

// getMediaKind returns "image" or "audio" if path has the extension of such a file, and "" otherwise.
func getMediaKind(path string) string {
	kind, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(path)), "/")
	if kind != "image" && kind != "audio" {
		return ""
	}
	return kind
}

// matchesExtension reports whether the extension of path is one for mimeType, or mimeType is empty.
func matchesExtension(mimeType, path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	subtype := getSubtype(mimeType)
	return subtype == "" || "."+subtype == extension || subtype == getSubtype(mime.TypeByExtension(extension))
}

// getSubtype returns the subtype of mimeType without parameters and without an "x-" prefix.
func getSubtype(mimeType string) string {
	mediaType, _, _ := mime.ParseMediaType(mimeType)
	_, subtype, _ := strings.Cut(mediaType, "/")
	return strings.TrimPrefix(subtype, "x-")
}

// extractedMedia is a decoded image or audio block.
type extractedMedia struct {
	data     []byte
	mimeType string
	// remainder is the result without the block, and without structured content that only repeats blocks.
	remainder wire.Object
}

// extractMedia decodes the first block of the given kind in the tool result fields.
func extractMedia(fields wire.Object, kind string) (media extractedMedia, found bool) {
	result := wire.ParseToolResult(fields)
	index := slices.IndexFunc(result.Blocks, func(block wire.Object) bool {
		return block.GetString("type") == kind ||
			strings.HasPrefix(block.GetObject("resource").GetString("mimeType"), kind+"/")
	})
	if index < 0 {
		return media, false
	}
	block := result.Blocks[index]
	data, ok := wire.DecodeBlock(block)
	if !ok {
		return media, false
	}
	if result.GetUniqueStructuredContent() == nil {
		result.Fields = result.Fields.Without("structuredContent")
	}
	var otherBlocks []wire.Raw
	for _, otherBlock := range slices.Delete(result.Blocks, index, index+1) {
		otherBlocks = append(otherBlocks, otherBlock.EncodeJSON())
	}
	return extractedMedia{
		data:      []byte(data),
		mimeType:  cmp.Or(block.GetString("mimeType"), block.GetObject("resource").GetString("mimeType")),
		remainder: result.Fields.With("content", wire.EncodeArray(otherBlocks)),
	}, true
}
