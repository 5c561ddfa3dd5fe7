// Package biztalk reads the folder of a BizTalk Server application: its bindings, pipelines,
// schemas, maps and orchestrations. It knows nothing of flows.
package biztalk

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/xmldoc"
)

// Application is what a folder holds. Paths start from that folder, and have slashes.
type Application struct {
	Files          fs.FS
	Bindings       []*Bindings
	Pipelines      []*Pipeline
	Schemas        []*Schema
	Maps           []*Map
	Stylesheets    []string
	Orchestrations []*Orchestration
	// Others are the files of no kind above, but for project files and what a build makes.
	Others []string
	// Unreadable has the fault of each file that is of a kind above, by its path.
	Unreadable map[string]error

	paths       []string
	dotNetNames map[string]string // by a file's path in small letters
	// reachable has the roots of a schema and of all that it takes in, once those have been worked out.
	reachable map[string][]*xmldoc.Element
}

// Artefact is a file that a BizTalk project compiles to a .NET type.
type Artefact struct {
	Path string
	// DotNetName is empty if no project file gives it.
	DotNetName string
}

func (a *Artefact) artefact() *Artefact { return a }

// Read reads every file of a folder and its subfolders. Only bindings that cannot be read are an
// error, since they might hide a port.
func Read(files fs.FS) (*Application, error) {
	a := &Application{Files: files, Unreadable: map[string]error{}, dotNetNames: map[string]string{}, reachable: map[string][]*xmldoc.Element{}}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink:
			a.paths = append(a.paths, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, name := range a.paths {
		if extension(name) == ".btproj" {
			a.note(name, a.readProject(name))
		}
	}
	for _, name := range a.paths {
		if err := a.readFile(name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return a, nil
}

func (a *Application) readFile(name string) error {
	if isBuilt(name) {
		return nil
	}
	artefact := Artefact{Path: name, DotNetName: a.dotNetNames[strings.ToLower(name)]}
	switch extension(name) {
	case ".btproj":
	case ".btp":
		a.note(name, a.readPipeline(artefact))
	case ".xsd":
		a.note(name, a.readSchema(artefact))
	case ".btm":
		a.note(name, a.readMap(artefact))
	case ".odx":
		a.note(name, a.readOrchestration(artefact))
	case ".xsl", ".xslt":
		a.Stylesheets = append(a.Stylesheets, name)
	default:
		if extension(name) == ".xml" && a.isBindings(name) {
			return a.readBindings(name)
		}
		a.Others = append(a.Others, name)
	}
	return nil
}

func (a *Application) note(name string, err error) {
	if err != nil {
		a.Unreadable[name] = err
	}
}

// isBuilt reports whether a build made a file, from others that are read in its place.
func isBuilt(name string) bool {
	name = strings.ToLower(name)
	inOutput := slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool { return folder == "bin" || folder == "obj" })
	source, isCSharp := strings.CutSuffix(name, ".cs")
	return inOutput || isCSharp && slices.Contains([]string{".btm", ".btp", ".xsd", ".odx"}, path.Ext(source))
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

// Stem is a file's name without its folder and extension.
func Stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
