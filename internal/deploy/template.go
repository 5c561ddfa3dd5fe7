package deploy

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/debatch/debatch/internal/connector/iam"
)

//go:generate go test ../../infra -run TestSkeleton_IsUpToDate -update

//go:embed skeleton.json
var skeletonJSON []byte

// Skeleton is the construct, synthesized with a placeholder for each value. A placeholder is a Ref
// to a name that starts with PlaceholderPrefix.
type Skeleton struct {
	// Template has none of the features.
	Template json.RawMessage
	// Patches holds, for each feature, the JSON Patch that gives it.
	Patches map[Feature]json.RawMessage
}

// The names of placeholders. The rest of a name is a field of Values or of Plain, or follows
// CodePlaceholder or GrantsPlaceholder and names a function or person.
const (
	PlaceholderPrefix = "debatch:"
	CodePlaceholder   = "Code:"
	GrantsPlaceholder = "Grants:"
)

// Feature is something that changes which resources and properties a stack has.
type Feature string

// The features.
const (
	WithKey     Feature = "key"
	WithVPC     Feature = "vpc"
	WithEmail   Feature = "email"
	WithSources Feature = "sources"
	WithTable   Feature = "adopted table"
	WithBucket  Feature = "adopted bucket"
	WithAMD64   Feature = "amd64"
	// WithoutXML removes a function, so that the other features' patches can change it first.
	WithoutXML Feature = "no XML function"
)

// Features are in the order in which their patches apply: those that add to a list go in the
// construct's order, and those that remove resources come last.
var Features = []Feature{WithVPC, WithKey, WithEmail, WithSources, WithAMD64, WithTable, WithBucket, WithoutXML}

// Plain are the options of a plain template. An app gives the construct these others as objects.
type Plain struct {
	Options `json:"-"`
	// Arch is arm64 or amd64.
	Arch    string
	KeyARN  string
	VPC     string
	Subnets []string
}

func (p Plain) check() error {
	switch {
	case p.Arch != "arm64" && p.Arch != "amd64":
		return fmt.Errorf("the architecture is %q: give arm64 or amd64", p.Arch)
	case p.KeyARN != "" && !KeyARN.MatchString(p.KeyARN):
		return fmt.Errorf("the key is %q: give a key's ARN, not its alias or id", p.KeyARN)
	case (p.VPC == "") != (len(p.Subnets) == 0):
		return errors.New("a template cannot look up a VPC's subnets: give both the VPC and its private subnets")
	}
	return nil
}

// ref stands for a Ref inside a string, until the string is made into a Fn::Join. No config has a NUL.
func ref(name string) string { return "\x00" + name + "\x00" }

// Template returns a CloudFormation template that needs no CDK. Its one parameter, CodeBucket, is
// the bucket that holds each function's zip in codeFolder.
func (c *Config) Template(p Plain, codeFolder string) ([]byte, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	values, err := c.Values(p.Options, iam.Stack{
		Partition: ref("AWS::Partition"), Region: ref("AWS::Region"), Account: ref("AWS::AccountId"), StackID: ref("AWS::StackId"),
		Bucket: ref(BucketID),
	})
	if err != nil {
		return nil, err
	}
	template, err := patched(map[Feature]bool{
		WithKey: p.KeyARN != "", WithVPC: p.VPC != "", WithEmail: p.AlarmEmail != "", WithSources: values.SourcePattern != nil,
		WithAMD64: p.Arch == "amd64", WithTable: p.Table != "", WithBucket: p.Bucket != "", WithoutXML: values.XMLSeconds == 0,
	})
	if err != nil {
		return nil, fmt.Errorf("the template's skeleton: %w", err)
	}
	fills, err := fillsFor(values, p, codeFolder)
	if err != nil {
		return nil, err
	}
	template = fills.in(template).(map[string]any)
	if c.Outline != nil {
		template["Metadata"] = c.Outline
	}

	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err = encoder.Encode(template)
	return text.Bytes(), err
}

func patched(has map[Feature]bool) (template map[string]any, err error) {
	var skeleton Skeleton
	if err := json.Unmarshal(skeletonJSON, &skeleton); err != nil {
		return nil, err
	}
	for _, feature := range Features {
		if !has[feature] {
			continue
		}
		patch, err := jsonpatch.DecodePatch(skeleton.Patches[feature])
		if err == nil {
			skeleton.Template, err = patch.Apply(skeleton.Template)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", feature, err)
		}
	}
	return template, json.Unmarshal(skeleton.Template, &template)
}

// fills holds the JSON value that replaces each placeholder.
type fills map[string]any

func fillsFor(values Values, p Plain, codeFolder string) (fills, error) {
	computed := map[string]any{}
	for _, name := range Functions {
		computed[CodePlaceholder+name] = zipKey(codeFolder, name)
	}
	for holder, grants := range values.Grants {
		statements := []any{}
		for _, g := range grants {
			statement := map[string]any{"Effect": "Allow", "Action": g.Actions, "Resource": g.Resources}
			if g.Conditions != nil {
				statement["Condition"] = g.Conditions
			}
			statements = append(statements, statement)
		}
		computed[GrantsPlaceholder+holder] = statements
	}
	var all fills
	for _, part := range []any{values, p, computed} {
		data, err := json.Marshal(part)
		if err == nil {
			err = json.Unmarshal(data, &all)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// placeholder returns the name of the placeholder that a value is, if it is one.
func placeholder(value any) (name string, ok bool) {
	object, _ := value.(map[string]any)
	target, _ := object["Ref"].(string)
	if name, ok = strings.CutPrefix(target, PlaceholderPrefix); !ok {
		return "", false
	}
	return name, true
}

// in returns a JSON value with its placeholders filled.
func (f fills) in(value any) any {
	if name, ok := placeholder(value); ok {
		value = f[name]
	}
	switch value := value.(type) {
	case map[string]any:
		filled := maps.Clone(value)
		for key, inner := range value {
			filled[key] = f.in(inner)
		}
		return filled
	case []any:
		filled := []any{}
		for _, item := range value {
			filled = append(filled, f.items(item)...)
		}
		return filled
	case string:
		return joined(value)
	default:
		return value
	}
}

// items fills an item of a list. A placeholder for a list gives way to that list's items, and so
// does a whole statement whose resource is the placeholder for some grants.
func (f fills) items(item any) []any {
	statement, _ := item.(map[string]any)
	if name, _ := placeholder(statement["Resource"]); strings.HasPrefix(name, GrantsPlaceholder) {
		item = statement["Resource"]
	}
	name, _ := placeholder(item)
	if list, isList := f[name].([]any); isList {
		return f.in(list).([]any)
	}
	return []any{f.in(item)}
}

// joined makes a string with refs into a Fn::Join.
func joined(text string) any {
	if !strings.Contains(text, "\x00") {
		return text
	}
	var parts []any
	for i, part := range strings.Split(text, "\x00") {
		switch {
		case i%2 == 1:
			parts = append(parts, map[string]any{"Ref": part})
		case part != "":
			parts = append(parts, part)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return map[string]any{"Fn::Join": []any{"", parts}}
}
