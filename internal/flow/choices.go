package flow

import "slices"

// Choices are what a flow decides by a message's fields. Records that would be decided
// differently must not share a message.
type Choices struct {
	// Routes and Steps have the conditions of each.
	Routes []string `json:"routes,omitempty"`
	Steps  []string `json:"steps,omitempty"`
	// Placed names the fields that endpoints have as placeholders.
	Placed []string `json:"placed,omitempty"`
}

// OwnChoices are those that the flow makes itself, and none that is made along a route.
func (f *Flow) OwnChoices() (c Choices) {
	f.addChoices(&c)
	return c
}

// AllChoices are the flow's own, and those along each route.
func (f *Flow) AllChoices() Choices {
	c := f.OwnChoices()
	for _, r := range f.Routes {
		on, _ := f.On(r.Name)
		on.addChoices(&c)
	}
	return c
}

func (f *Flow) addChoices(c *Choices) {
	add := func(list *[]string, value string) {
		if value != "" && len(f.Reading.Fields) > 0 && !slices.Contains(*list, value) {
			*list = append(*list, value)
		}
	}
	for _, r := range f.Routes {
		add(&c.Routes, r.When)
	}
	for _, call := range slices.Concat(f.Steps...) {
		add(&c.Steps, call.When)
	}
	for _, e := range append(f.StepEndpoints(), new(f.To())) {
		for _, name := range e.Placeholders() {
			if slices.Contains(f.Reading.FieldNames(), name) {
				add(&c.Placed, name)
			}
		}
	}
}

// Conditions lists those of the routes and of the steps.
func (c Choices) Conditions() []string { return slices.Concat(c.Routes, c.Steps) }

// Beyond returns the choices without the conditions that others have too.
func (c Choices) Beyond(others Choices) Choices {
	shared := func(when string) bool { return slices.Contains(others.Conditions(), when) }
	c.Routes, c.Steps = slices.DeleteFunc(slices.Clone(c.Routes), shared), slices.DeleteFunc(slices.Clone(c.Steps), shared)
	return c
}

// IsZero reports whether nothing is decided by fields.
func (c Choices) IsZero() bool { return len(c.Routes)+len(c.Steps)+len(c.Placed) == 0 }

// Spread says how the records of one message differ.
type Spread struct {
	// Mixed names the fields that do not have one value in all of them.
	Mixed []string `json:"mixed,omitempty"`
	// Disputed means that they disagree about one of the Choices that their file was read with.
	Disputed bool `json:"disputed,omitempty"`
}
