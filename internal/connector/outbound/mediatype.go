package outbound

import (
	"mime"
	"strings"
)

// Extension is the file name ending for a media type, with its dot. Unlike
// mime.ExtensionsByType, it is the same on every machine.
func Extension(mediaType string) string {
	base, _, _ := mime.ParseMediaType(mediaType)
	// The last word names the syntax, as in application/soap+xml.
	switch word := base[strings.LastIndexAny(base, "/+")+1:]; word {
	case "xml", "json", "csv", "html", "pdf", "zip":
		return "." + word
	case "x-ndjson":
		return ".jsonl"
	case "edi-x12", "edifact":
		return ".edi"
	}
	if strings.HasPrefix(base, "text/") {
		return ".txt"
	}
	return ".bin"
}

// IsXML reports whether a media type is one of XML's.
func IsXML(mediaType string) bool { return Extension(mediaType) == ".xml" }
