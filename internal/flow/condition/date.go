package condition

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Lambda and Windows have no zone files

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

// dateOptions replace the library's date and timezone, which take no xs:dateTime without a zone,
// and whose results depend on the machine's.
var dateOptions = []expr.Option{
	expr.Function("$date", callDate,
		new(func(string) time.Time), new(func(string, string) time.Time), new(func(string, string, string) time.Time),
		new(func(*time.Location, string) time.Time), new(func(*time.Location, string, string) time.Time)),
	expr.Function("$timezone", func(args ...any) (any, error) { return zoneNamed(args[0].(string)) }, new(func(string) *time.Location)),
	expr.Patch(ownDates{}),
}

// ownDates calls those functions by names that no field can have, so that a field may be named date.
type ownDates struct{}

func (ownDates) Visit(node *ast.Node) {
	var name string
	var arguments []ast.Node
	switch n := (*node).(type) {
	case *ast.BuiltinNode:
		name, arguments = n.Name, n.Arguments
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			name, arguments = callee.Value, n.Arguments
		}
	}
	if name == "date" || name == "timezone" {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: "$" + name}, Arguments: arguments})
	}
}

// dateLayouts are XML Schema's, and then the library's. Each takes fractions of a second.
var dateLayouts = []string{
	"2006-01-02T15:04:05", time.RFC3339, time.DateOnly, "2006-01-02Z07:00", time.TimeOnly, "15:04:05Z07:00",
	time.DateTime, "2006-01-02 15:04:05Z07:00", time.RFC822, time.RFC850, time.RFC1123,
}

// callDate is date(text), date(text, layout) or date(text, layout, zone). The first two may start with a timezone().
func callDate(args ...any) (_ any, err error) {
	zone, layouts := time.UTC, dateLayouts
	if given, ok := args[0].(*time.Location); ok {
		zone, args = given, args[1:]
	}
	if len(args) > 1 {
		layouts = []string{args[1].(string)}
	}
	if len(args) > 2 {
		if zone, err = zoneNamed(args[2].(string)); err != nil {
			return nil, err
		}
	}
	return parseDate(args[0].(string), layouts, zone)
}

func parseDate(text string, layouts []string, zone *time.Location) (time.Time, error) {
	// XML Schema may write midnight as the end of the day before.
	value, days := text, 0
	if day, rest, found := strings.Cut(text, "T24:00:00"); found {
		value, days = day+"T00:00:00"+rest, 1
	}
	if len(layouts) > 1 {
		value = strings.TrimSpace(value)
	}
	for _, layout := range layouts {
		t, err := time.ParseInLocation(layout, value, zone)
		if err != nil {
			continue
		}
		// Go takes an abbreviation that the zone lacks for UTC.
		if name, offset := t.Zone(); t.Location() != zone && offset == 0 && name != "" && name != "UTC" && name != "GMT" {
			return t, fmt.Errorf(`the zone of the date %q is ambiguous: give a layout and a zone, as in date(sent, "02 Jan 06 15:04 MST", "Europe/Berlin")`, text)
		}
		return t.AddDate(0, 0, days), nil
	}
	if len(layouts) == 1 {
		return time.Time{}, fmt.Errorf("invalid date %q: it does not fit the layout %q", text, layouts[0])
	}
	return time.Time{}, fmt.Errorf(`invalid date %q: for one that is not as in 2024-05-31T10:00:00, give its layout, as in date(sent, "02.01.2006")`, text)
}

const localZone = "Local"

var errLocalZone = errors.New(`a condition cannot use the machine's time zone: name one, such as "Europe/Berlin"`)

// zones holds each *time.Location that has been read, by name.
var zones sync.Map

func zoneNamed(name string) (*time.Location, error) {
	if zone, found := zones.Load(name); found {
		return zone.(*time.Location), nil
	}
	if name == localZone || name == "localtime" {
		return nil, errLocalZone
	}
	zone, err := time.LoadLocation(name)
	if err == nil && zone.String() == path.Clean(name) { // a field could spell one zone in endless ways
		zones.Store(name, zone)
	}
	return zone, err
}
