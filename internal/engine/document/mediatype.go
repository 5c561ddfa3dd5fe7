package document

import (
	"cmp"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
)

// MediaType is a document's Content-Type. syntax is the format of its message's file.
func MediaType(doc state.Document, syntax flow.Format) string {
	return cmp.Or(doc.MediaType, format.Named(syntax).MediaType)
}

// Extension is the ending of a document's name at a destination, with its dot.
func Extension(doc state.Document, syntax flow.Format) string {
	if doc.MediaType == "" {
		return format.Named(syntax).Extension
	}
	return outbound.Extension(doc.MediaType)
}
