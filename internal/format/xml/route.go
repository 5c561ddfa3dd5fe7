package xml

// Route is where a path leads.
type Route struct {
	Absolute bool
	Up       int      // how many ../ it starts with
	Steps    []string // local names, or *; the last may be an attribute's, after an @
	Details  []Detail // by step
}

// Detail is what a step says besides its local name.
type Detail struct {
	Prefix string
	// Tested, if set, is the child or @attribute that must have the text Equals.
	Tested, Equals string
}

// ParseRoute reads a path that is spelled as a key is.
func ParseRoute(text string) (Route, error) {
	p, err := parsePath(text)
	route := Route{Absolute: p.absolute, Up: p.up, Steps: p.steps, Details: make([]Detail, len(p.steps))}
	for i, q := range p.qualifiers {
		route.Details[i].Prefix = q.prefix
	}
	for i, test := range p.tests {
		if test != nil {
			route.Details[i].Tested, route.Details[i].Equals = test.subject.spelled(), string(test.equals)
		}
	}
	if p.attribute != "" {
		prefix := p.attribute[:max(len(p.attribute)-len(p.attributeLocal)-1, 0)]
		route.Steps, route.Details = append(route.Steps, "@"+p.attributeLocal), append(route.Details, Detail{Prefix: prefix})
	}
	return route, err
}

// RouteOf returns that of a path which Validate has accepted.
func RouteOf(text string) Route {
	route, _ := ParseRoute(text)
	return route
}
