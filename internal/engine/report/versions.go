package report

import (
	"context"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/document"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

// Version is a document that a message has, or had before or after a repair.
type Version struct {
	outbound.Body
	// Number counts from 1, and the highest is the document as it stands.
	Number int
	// Repair is the event that made it, if an operator did.
	Repair *state.Event
	// Name is a file name for it.
	Name string
}

// Versions lists a message's documents, oldest first. It has none until it is assembled.
func (r Reporter) Versions(ctx context.Context, id string) ([]Version, error) {
	d, err := r.message(ctx, id)
	if err != nil {
		return nil, err
	}
	events, err := store.Events(ctx, r.Table, d)
	if err != nil {
		return nil, err
	}
	var versions []Version
	var latest state.Document
	add := func(doc *state.Document, repair *state.Event) {
		if doc == nil || *doc == latest {
			return
		}
		latest = *doc
		versions = append(versions, Version{
			Body: document.Body(r.Objects, *doc, d.Syntax), Number: len(versions) + 1, Repair: repair,
			Name: id + document.Extension(*doc, d.Syntax),
		})
	}
	for _, e := range events {
		add(e.Before, nil)
		add(e.After, &e)
	}
	add(d.Document, nil)
	return versions, nil
}
