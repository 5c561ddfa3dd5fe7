package step

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/step/mediatype"
	"github.com/debatch/debatch/internal/xmldoc"
)

const (
	html      = "text/html"
	plainText = "text/plain"
	jsonLines = "application/x-ndjson"
)

// serversDefaults are the media types that servers give when their programs have chosen none.
var serversDefaults = []string{"", plainText, html, "application/octet-stream", "binary/octet-stream"}

// mediaType is the one that the config sets, or else that the step states, or else that infer finds.
func (r *result) mediaType(ctx context.Context) (string, error) {
	step, before := r.call.Step, r.call.Body.ContentType
	if step.MediaType != "" {
		return r.readable(step.MediaType), nil
	}
	if step.BuiltIn && r.stated != "" {
		return r.stated, nil
	}
	start := mediatype.StartOf(r.head, cmp.Or(mediatype.Charset(r.stated), mediatype.Charset(before)))
	if err := r.refuseNonDocument(ctx, start); err != nil {
		return "", err
	}
	// A function URL or API Gateway calls every reply JSON, unless its function says otherwise.
	gatewaysDefault := mediatype.Name(r.stated) == "application/json" && start.Syntax() == mediatype.XML && mediatype.SyntaxOf(before) == mediatype.XML
	if gatewaysDefault || slices.Contains(serversDefaults, mediatype.Name(r.stated)) {
		return r.infer(ctx)
	}
	// text/xml for application/xml changes nothing that a receiver should see.
	stated, extension := r.readable(r.stated), outbound.Extension(r.stated)
	if extension == outbound.Extension(before) && extension != ".bin" && extension != ".txt" &&
		stated == r.stated && mediatype.IsUTF8(mediatype.Charset(stated)) && mediatype.IsUTF8(mediatype.Charset(before)) {
		return before, nil
	}
	return stated, nil
}

// readable names the charset of XML whose declaration has it wrong.
func (r *result) readable(mediaType string) string {
	if _, misdeclared := xmldoc.OwnCharset(r.head, ""); misdeclared && mediatype.Charset(mediaType) == "" {
		return mediatype.WithCharset(mediaType, "utf-8")
	}
	return mediaType
}

// refuseNonDocument refuses a blank result, and a web page such as a proxy or a login gives with
// the status 200. A step that was given a page may give one.
func (r *result) refuseNonDocument(ctx context.Context, start mediatype.Start) error {
	if len(start) == 0 && r.body.Size <= mediatype.HeadBytes {
		return &outbound.Failure{Cause: "the result is blank", Detail: "the step must give the new document, or the same one"}
	}
	isHTML := start.IsPage() || start.IsHTML() && !outbound.IsXML(r.stated) || mediatype.Name(r.stated) == html && start.Syntax() == mediatype.None
	if !isHTML || mediatype.Name(r.call.Body.ContentType) == html {
		return nil
	}
	if given, err := startOf(ctx, r.call.Body); err != nil || given.IsHTML() && start.IsHTML() && given.IsPage() == start.IsPage() {
		return err
	}
	return &outbound.Failure{
		Cause:  "the result is HTML, such as a login or error page",
		Detail: "check the address and the credentials. If it is the right document, set media_type beside the step",
	}
}

func startOf(ctx context.Context, document outbound.Body) (mediatype.Start, error) {
	r, err := document.Reader(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	head, err := io.ReadAll(io.LimitReader(r, mediatype.HeadBytes))
	return mediatype.StartOf(head, mediatype.Charset(document.ContentType)), err
}

// infer finds the type of a result that states none. It is the document's, unless the bytes show a change.
func (r *result) infer(ctx context.Context) (string, error) {
	before := r.call.Body.ContentType
	was := mediatype.SyntaxOf(before)
	charset, fitsBefore, err := r.charset(ctx)
	if err != nil {
		return "", err
	}
	unchanged := before
	if !fitsBefore && (was != mediatype.None || mediatype.Charset(before) != "") {
		unchanged = r.readable(mediatype.WithCharset(before, charset))
	}
	as := func(name string) string {
		if charset == "utf-8" && name != plainText {
			return r.readable(name)
		}
		return r.readable(mediatype.WithCharset(name, charset))
	}

	var changed string
	looks := mediatype.StartOf(r.head, charset).Syntax()
	switch {
	case looks == mediatype.None && was == mediatype.None, looks == mediatype.XML && (was == mediatype.XML || mediatype.Name(before) == html):
		return unchanged, nil
	case looks == mediatype.None:
		return as(plainText), nil
	case looks == mediatype.XML:
		changed = as("application/xml")
	default:
		// One value on one line is both JSON and JSON Lines, so the document's own type is tried first.
		candidates := []string{as("application/json"), as(jsonLines)}
		if was == mediatype.JSON || was == mediatype.JSONLines {
			candidates = slices.Insert(candidates, 0, unchanged)
		}
		if changed, err = r.firstSound(ctx, candidates); err != nil {
			return "", err
		}
	}
	if was != mediatype.None {
		return changed, nil
	}
	if converted, err := r.isConverted(ctx, looks, changed); !converted {
		return unchanged, err
	}
	return changed, nil
}

// firstSound returns the first media type that the result is sound as, or else the very first.
func (r *result) firstSound(ctx context.Context, mediaTypes []string) (string, error) {
	for _, mediaType := range mediaTypes {
		if fault, err := faultIn(ctx, r.body, mediaType); fault == nil || err != nil {
			return mediaType, err
		}
	}
	return mediaTypes[0], nil
}

// isConverted reports whether a flat file has become the XML or JSON that its result looks like.
// If the flat file had those looks itself, they show nothing, and only a change to sound syntax does.
func (r *result) isConverted(ctx context.Context, looks mediatype.Syntax, mediaType string) (bool, error) {
	if given, err := startOf(ctx, r.call.Body); err != nil || given.Syntax() != looks {
		return true, err
	}
	if fault, err := faultIn(ctx, r.body, mediaType); fault != nil || err != nil {
		return false, err
	}
	fault, err := faultIn(ctx, r.call.Body, mediaType)
	return fault != nil, err
}

// charset is the result's, or empty if that cannot be told. fitsBefore means that the document's own serves too.
func (r *result) charset(ctx context.Context) (charset string, fitsBefore bool, err error) {
	before := mediatype.Charset(r.call.Body.ContentType)
	same := func(charset string) bool { return charset == cmp.Or(before, "utf-8") }
	own, misdeclared := xmldoc.OwnCharset(r.head, before)
	if own != "" {
		return own, same(own), nil
	}
	text, err := r.body.Reader(ctx)
	if err != nil {
		return "", false, err
	}
	defer text.Close()
	likely := mediatype.Charset(r.stated)
	if mediatype.IsUTF8(likely) {
		likely = before
	}
	isUTF8, isBefore, err := mediatype.Fits(text, before)
	switch {
	case isUTF8 && !strings.HasPrefix(mediatype.Charset(r.stated), "utf-16"):
		return "utf-8", isBefore && !misdeclared, err
	case mediatype.IsUTF8(likely):
		return "", false, err
	}
	return likely, same(likely), err
}
