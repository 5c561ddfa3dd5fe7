package biztalk

import (
	"bytes"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// readProject notes the .NET name that a project gives each of its files.
func (a *Application) readProject(name string) error {
	project, err := a.readXML(name)
	if err != nil {
		return err
	}
	for _, group := range project.All("ItemGroup") {
		for _, item := range group.Children {
			if namespace, typeName := item.Value("Namespace"), item.Value("TypeName"); namespace != "" && typeName != "" {
				a.dotNetNames[strings.ToLower(join(name, item.Attr("Include")))] = namespace + "." + typeName
			}
		}
	}
	return nil
}

// join resolves a Windows path, or a relative URL, that stands in the file from.
func join(from, reference string) string {
	if unescaped, err := url.PathUnescape(reference); err == nil {
		reference = unescaped
	}
	return path.Join(path.Dir(from), strings.ReplaceAll(strings.TrimSpace(reference), `\`, "/"))
}

// File returns the file that another refers to, in any letter case, or nothing. If none is at
// that place, it takes the only one of that name, since folders get moved and flattened.
func (a *Application) File(from, reference string) string {
	wanted := join(from, reference)
	var namesakes []string
	for _, name := range a.paths {
		if strings.EqualFold(name, wanted) {
			return name
		}
		if strings.EqualFold(path.Base(name), path.Base(wanted)) && !isBuilt(name) && name != from {
			namesakes = append(namesakes, name)
		}
	}
	return a.only(namesakes)
}

// only returns the first of some files if all have the same content, or else nothing.
func (a *Application) only(names []string) string {
	if len(names) == 0 {
		return ""
	}
	for _, name := range names[1:] {
		first, _ := fs.ReadFile(a.Files, names[0])
		if other, err := fs.ReadFile(a.Files, name); err != nil || !bytes.Equal(first, other) {
			return ""
		}
	}
	return names[0]
}

// TypeName cuts the assembly from a .NET name.
func TypeName(qualified string) string {
	name, _, _ := strings.Cut(qualified, ",")
	return strings.TrimSpace(name)
}

// ShortName is the last part of a .NET name.
func ShortName(qualified string) string {
	_, short := splitName(TypeName(qualified))
	return short
}

func splitName(name string) (namespace, short string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}

var notInIdentifier = regexp.MustCompile(`[^\pL\pN]`)

// sameIdentifier compares a file's or folder's name with what Visual Studio makes of it.
func sameIdentifier(a, b string) bool {
	return strings.EqualFold(notInIdentifier.ReplaceAllString(a, ""), notInIdentifier.ReplaceAllString(b, ""))
}

// find returns the artefact with a .NET name. One that no project file names is taken to have the
// name that Visual Studio gives by default: its file's, after those of its folders. Where that
// leaves several that differ, it finds none.
func find[T interface{ artefact() *Artefact }](a *Application, all []T, qualified string) (found T) {
	name := TypeName(qualified)
	namespace, short := splitName(name)
	best, bestScore := []string(nil), 0
	for _, candidate := range all {
		file, score := candidate.artefact(), 0
		switch {
		case file.DotNetName == name && name != "":
			score = len(name)
		case file.DotNetName == "" && sameIdentifier(Stem(file.Path), short):
			score = 1 + sharedParts(path.Dir(file.Path), namespace)
		}
		if score > bestScore {
			best, bestScore = nil, score
		}
		if score == bestScore && score > 0 {
			best = append(best, file.Path)
		}
	}
	return atPath(all, a.only(best))
}

// sharedParts counts the parts of a folder's path that are also parts of a .NET namespace.
func sharedParts(folder, namespace string) (n int) {
	parts := strings.FieldsFunc(folder, func(c rune) bool { return c == '/' || c == '.' })
	for wanted := range strings.SplitSeq(namespace, ".") {
		if slices.ContainsFunc(parts, func(part string) bool { return sameIdentifier(part, wanted) }) {
			n++
		}
	}
	return n
}

func atPath[T interface{ artefact() *Artefact }](all []T, name string) (found T) {
	if i := slices.IndexFunc(all, func(t T) bool { return t.artefact().Path == name }); i >= 0 {
		return all[i]
	}
	return found
}
