package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// status is what became of an artefact. An entry has the highest of its notes'.
type status int

const (
	unused status = iota
	carried
	changed
	left
)

// report has an entry for each artefact, in the order in which the import met them.
type report struct {
	entries []*entry
	byName  map[[2]string]*entry // by kind and name
	// others are the files that the import does not read.
	others []string
}

type entry struct {
	kind, name string
	isFile     bool
	status     status
	notes      []note
}

type note struct {
	status status
	text   string
}

// entry returns that of an artefact, which it adds if need be.
func (r *report) entry(kind, name string) *entry {
	e := r.byName[[2]string{kind, name}]
	if e == nil {
		e = &entry{kind: kind, name: name}
		r.entries, r.byName[[2]string{kind, name}] = append(r.entries, e), e
	}
	return e
}

func (r *report) file(kind, path string) *entry {
	e := r.entry(kind, path)
	e.isFile = true
	return e
}

func (r *report) hasFile(path string) bool {
	return slices.ContainsFunc(r.entries, func(e *entry) bool { return e.isFile && e.name == path && e.notes != nil })
}

// add takes Markdown, so text from the application must have been through code.
func (e *entry) add(s status, format string, args ...any) {
	if n := (note{s, fmt.Sprintf(format, args...)}); !slices.Contains(e.notes, n) {
		e.status, e.notes = max(e.status, s), append(e.notes, n)
	}
}

// todo reports what is left to do, and returns the step that suspends messages until it is done.
func (e *entry) todo(name, lack, format string, args ...any) step {
	e.add(left, "**Messages are suspended at a `todo` step**: %s. %s", lack, fmt.Sprintf(format, args...))
	return step{Name: name, Todo: strings.ReplaceAll(lack, "`", "")}
}

// code shows text as it is in Markdown, on one line.
func code(text string) string {
	return "`" + cmp.Or(strings.Map(func(c rune) rune {
		switch {
		case c == '`':
			return '\''
		case !unicode.IsPrint(c):
			return ' '
		}
		return c
	}, text), " ") + "`"
}

func codes(texts []string) string {
	var all []string
	for _, text := range texts {
		all = append(all, code(text))
	}
	return strings.Join(all, ", ")
}

func (im *importer) summary() (s Summary) {
	for _, name := range slices.Sorted(maps.Keys(im.config.Flows)) {
		f := im.config.Flows[name]
		summary := FlowSummary{Name: name, Routes: slices.Sorted(maps.Keys(f.Routes)), Todos: f.todos()}
		if f.From != nil {
			summary.From = f.From.URL
		}
		s.Flows = append(s.Flows, summary)
	}
	counts := map[status]int{}
	for _, e := range im.report.entries {
		counts[e.status]++
	}
	s.Carried, s.Changed, s.Left = counts[carried], counts[changed], counts[left]
	return s
}

// State says in a few words whether the flow can be used.
func (f FlowSummary) State() string {
	switch {
	case f.Todos == 1:
		return "not whole: 1 todo step"
	case f.Todos > 1:
		return fmt.Sprintf("not whole: %d todo steps", f.Todos)
	case f.From == "":
		return "ready for files that you hand to it"
	}
	return "ready"
}

const introduction = `# Import report

What became of each part of the BizTalk application. Where a message needs something that is left for you, a ` + "`todo`" + ` step
suspends it, and nothing is lost. Replace the step, keeping its ` + "`name` and `when`" + `, and run ` + "`debatch resume --all`" + `.

| Flow | Takes files from | Routes | State |
|---|---|---|---|
`

func (r *report) markdown(summary Summary) string {
	var b strings.Builder
	b.WriteString(introduction)
	for _, f := range summary.Flows {
		from := "nowhere"
		if f.From != "" {
			from = strings.ReplaceAll(code(f.From), "|", `\|`)
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", code(f.Name), from, cmp.Or(codes(f.Routes), "none"), f.State())
	}
	for _, section := range []struct {
		status status
		title  string
	}{{left, "Left for you"}, {changed, "Changed"}, {carried, "Carried over"}, {unused, "Not needed"}} {
		entries := slices.DeleteFunc(slices.Clone(r.entries), func(e *entry) bool { return e.status != section.status })
		if len(entries) > 0 {
			fmt.Fprintf(&b, "\n## %s\n\n", section.title)
		}
		for _, e := range entries {
			e.write(&b)
		}
	}
	if len(r.others) > 0 {
		b.WriteString("\n## Not read\n\nThese are no bindings, pipelines, schemas, maps or orchestrations.\n\n")
	}
	for _, name := range r.others {
		fmt.Fprintf(&b, "- %s\n", code(name))
	}
	return b.String()
}

// write puts what is left to do first.
func (e *entry) write(b *strings.Builder) {
	fmt.Fprintf(b, "- **%s** %s", e.kind, code(e.name))
	notes := slices.DeleteFunc(slices.Clone(e.notes), func(n note) bool { return n.status == unused && e.status != unused })
	if len(notes) == 1 {
		fmt.Fprintf(b, ": %s\n", notes[0].text)
		return
	}
	b.WriteByte('\n')
	for _, n := range slices.SortedStableFunc(slices.Values(notes), func(a, b note) int { return int(b.status - a.status) }) {
		fmt.Fprintf(b, "  - %s\n", n.text)
	}
}
