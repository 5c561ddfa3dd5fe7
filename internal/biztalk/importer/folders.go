package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/biztalk"
)

const fileAdapter = "FILE"

// splitFileAddress parts a FILE adapter's folder from its mask or file name.
func splitFileAddress(address string) (folder, name string) {
	slash := strings.LastIndexAny(address, `\/`)
	return address[:max(slash, 0)], address[slash+1:]
}

// withoutBraces keeps text from being read as a placeholder.
var withoutBraces = strings.NewReplacer("{", "(", "}", ")")

// folder returns the address of a Windows folder. Ports that share a folder still do.
func (im *importer) folder(windows string) string {
	windows = withoutBraces.Replace(windows)
	if im.Folders == KeepFolders {
		return "dir:" + windows
	}
	parts := strings.FieldsFunc(windows, func(c rune) bool { return strings.ContainsRune(`\/:`, c) })
	address := strings.TrimSuffix(im.Folders, "/")
	for _, part := range slices.DeleteFunc(parts, func(part string) bool { return strings.Trim(part, ".") == "" }) {
		// Windows ignores letter case, so each folder keeps the spelling that it first had.
		address += "/" + part
		if first, known := im.spellings[strings.ToLower(address)]; known {
			address = first
		}
		im.spellings[strings.ToLower(address)] = address
	}
	return address
}

// inBucket reports whether the import is for a stack.
func (o Options) inBucket() bool { return strings.HasPrefix(o.Folders, "s3:") }

func (im *importer) folderStatus() status {
	if im.Folders == KeepFolders {
		return carried
	}
	return changed
}

// pattern turns a file mask into a match. In a mask, a bracket is itself and *.* is any name.
func pattern(mask string) string {
	if mask == "*.*" || mask == "*" {
		return ""
	}
	return strings.ReplaceAll(mask, "[", "[[]")
}

func reportShareLogin(e *entry, t biztalk.Transport) {
	if t.Settings.Get("Username") != "" {
		e.add(left, "It logged in to a network share. No password was copied: mount the share for the user who runs debatch.")
	}
}

var macro = regexp.MustCompile(`(?i)%(MessageID|SourceFileName|datetime(?:_bts2000|\.tz)?|time(?:\.tz)?|(?:Source|Destination)Party(?:Qualifier|ID)?)%`)

const (
	messageID  = "{id}"
	appendMode = "0"
)

// fileEndpoint is that of a FILE send port.
func (im *importer) fileEndpoint(p *biztalk.SendPort, e *entry) (target endpoint, todos []step) {
	folder, name := splitFileAddress(p.Transport.Address)
	if name == "" {
		name = p.Transport.Settings.Get("FileName")
	}
	target.URL = im.folder(folder)
	target.Name = macro.ReplaceAllStringFunc(withoutBraces.Replace(name), func(macro string) string {
		switch lower := strings.ToLower(macro); {
		case lower == "%sourcefilename%":
			return "{source}"
		case strings.Contains(lower, "party"):
			todos = append(todos, e.todo("file-name", "the file name of send port "+code(p.Name)+" has a party, "+code(macro),
				"It is `{id}` in the endpoint's `name`: put the party's name or a field there."))
		case lower != "%messageid%":
			e.add(changed, "%s is `{id}`. A name has no time in it, since a repeated try must write the same file.", code(macro))
		}
		return messageID
	})
	e.add(im.folderStatus(), "It writes %s in %s, for %s.", code(target.Name), code(target.URL), code(p.Transport.Address))
	switch {
	case p.Transport.Settings.Get("CopyMode") == appendMode && !strings.Contains(strings.ToLower(name), "%messageid%"):
		todos = append(todos, e.todo("append", "send port "+code(p.Name)+" appends to one file, and debatch writes whole files",
			"Put `{id}` in the endpoint's `name`, or `merge` the messages."))
	case !strings.Contains(target.Name, messageID):
		e.add(changed, "A file is never overwritten: a message whose name is taken is suspended. If one file gives several messages, put `{id}` in the endpoint's `name`.")
	}
	reportShareLogin(e, p.Transport)
	return target, todos
}
