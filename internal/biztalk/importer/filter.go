package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/debatch/debatch/internal/biztalk"
)

// The conditions that need no message to be decided.
const (
	always = "true"
	never  = "false"
)

const (
	messageType     = "BTS.MessageType"
	receivePortName = "BTS.ReceivePortName"
)

// both joins conditions that must all hold.
func both(conditions ...string) string {
	if slices.Contains(conditions, never) {
		return never
	}
	parts := distinct(conditions, always)
	for i, part := range parts {
		if len(parts) > 1 && strings.Contains(part, " || ") {
			parts[i] = "(" + part + ")"
		}
	}
	return cmp.Or(strings.Join(parts, " && "), always)
}

// either joins conditions of which one must hold.
func either(conditions ...string) string {
	if slices.Contains(conditions, always) {
		return always
	}
	return cmp.Or(strings.Join(distinct(conditions, never), " || "), never)
}

func distinct(all []string, except string) (kept []string) {
	for _, text := range all {
		if text != except && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

// written is a condition as a when has it.
func written(condition string) string {
	if condition == always {
		return ""
	}
	return condition
}

// verdict is what a filter comes to for one kind of message in one flow.
type verdict struct {
	// when holds of every message that the filter takes. If some of its statements are
	// undecided, it holds of others too.
	when      string
	undecided []string
}

func (b *flowBuilder) test(filter biztalk.Filter, k *kind) (v verdict) {
	var groups []string
	for _, statements := range filter {
		// Most groups name another port, which spares testing the rest of them for each kind.
		if slices.ContainsFunc(statements, func(s biztalk.Statement) bool {
			return s.Property == receivePortName && b.condition(s, &kind{}) == never
		}) {
			continue
		}
		var conditions, undecided []string
		for _, s := range statements {
			if condition := b.condition(s, k); condition == "" {
				undecided = append(undecided, s.String())
			} else {
				conditions = append(conditions, condition)
			}
		}
		group := both(conditions...)
		if group == always && undecided == nil {
			return verdict{when: always}
		}
		if group != never {
			groups, v.undecided = append(groups, group), append(v.undecided, undecided...)
		}
	}
	v.when = either(groups...)
	return v
}

// notOnReceipt matches the properties of responses, acknowledgements and failed messages.
var notOnReceipt = regexp.MustCompile(`^(ErrorReport\.|BTS\.(SPName|SPID|SPTransportID|Ack|IsSolicitResponse|CorrelationToken|FaultName))`)

// condition returns a statement's test of a kind of message, or nothing if there is no telling.
func (b *flowBuilder) condition(s biztalk.Statement, k *kind) string {
	if !s.IsKnown() || biztalk.HasVariable(s.Value) {
		return ""
	}
	for _, p := range k.promotions {
		if b.app.Promotes(p.Promotion, s.Property) {
			return b.compare(p, s)
		}
	}
	fromFolder := strings.EqualFold(b.location.Transport.Adapter, fileAdapter)
	switch s.Property {
	case receivePortName:
		return fixed(s, strings.EqualFold(s.Value, b.port.Name))
	case "BTS.ReceiveLocationName":
		return fixed(s, strings.EqualFold(s.Value, b.location.Name))
	case "BTS.InboundTransportType":
		return fixed(s, strings.EqualFold(s.Value, b.location.Transport.Adapter))
	case "BTS.InboundTransportLocation":
		return fixed(s, strings.EqualFold(s.Value, b.location.Transport.Address))
	}
	switch {
	case notOnReceipt.MatchString(s.Property):
		return never
	case b.opaque && (s.Property != messageType || k.published.Name == ""):
		return ""
	case s.Property == "BTS.Operation" && fromFolder:
		return never
	case s.Property != messageType && biztalk.IsSystemProperty(s.Property):
		return ""
	case s.Property != messageType && b.location.Transport.MayPromote() && !b.app.IsPromoted(s.Property):
		return ""
	case k.inbound != nil && k.published.Name == "":
		return ""
	case !b.promotes && k.inbound == nil:
		return never
	case s.Property == messageType:
		return fixed(s, k.published.Is(biztalk.ParseType(s.Value)))
	case k.received.Root == nil && k.received.Name != "", k.inbound != nil && (k.published.Root == nil || !b.promotes):
		return "" // a schema that is missing may promote it
	case k.received.Root == nil && !b.app.Declares(s.Property):
		return ""
	}
	return never
}

// fixed decides a statement about a property that is the same for all of a kind's messages.
func fixed(s biztalk.Statement, equal bool) string {
	switch s.Operator {
	case biztalk.Exists:
		return always
	case biztalk.Equal, biztalk.NotEqual:
		return strconv.FormatBool(equal == (s.Operator == biztalk.Equal))
	}
	return ""
}

var (
	numberTypes = strings.Fields(`byte decimal double float int integer long negativeInteger nonNegativeInteger nonPositiveInteger
		positiveInteger short unsignedByte unsignedInt unsignedLong unsignedShort`)
	numberSyntax = regexp.MustCompile(`^-?\d{1,15}(\.\d+)?$`)
)

// compare tests a field by the type of its property. No test holds of an empty field, as none does
// of a property that is not there.
func (b *flowBuilder) compare(p promoted, s biztalk.Statement) string {
	if p.place == "" {
		return ""
	}
	field, dataType := b.promote(p), ""
	if declared := b.app.PropertySchema(p.Promotion); declared != nil {
		dataType = cmp.Or(declared.Properties[p.Name], "string")
	}
	present, value := field+` != ""`, strings.TrimSpace(s.Value)
	equality := s.Operator == biztalk.Equal || s.Operator == biztalk.NotEqual
	switch {
	case s.Operator == biztalk.Exists:
		return present
	case slices.Contains(numberTypes, dataType):
		if number, err := strconv.ParseFloat(value, 64); err == nil && numberSyntax.MatchString(value) {
			return both(present, "float("+field+") "+s.Operator+" "+strconv.FormatFloat(number, 'f', -1, 64))
		}
	case dataType == "boolean":
		if truth, err := strconv.ParseBool(value); err == nil && equality {
			return field + map[bool]string{true: ` in ["true", "1"]`, false: ` in ["false", "0"]`}[truth == (s.Operator == biztalk.Equal)]
		}
	case dataType == "date" || dataType == "dateTime":
		if isISODate(value) {
			return both(present, "date("+field+") "+s.Operator+" date("+strconv.Quote(value)+")")
		}
	case dataType == "" && !equality: // only the missing property schema could say how to order it
	case s.Operator == biztalk.Equal && value != "":
		return field + " == " + strconv.Quote(value)
	case value == "" && s.Operator == biztalk.NotEqual:
		return present
	case value != "":
		return both(present, field+" "+s.Operator+" "+strconv.Quote(value))
	}
	return ""
}

func isISODate(text string) bool {
	_, asDate := time.Parse(time.DateOnly, text)
	_, asTime := time.Parse(time.RFC3339, text)
	return asDate == nil || asTime == nil
}
