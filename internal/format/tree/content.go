package tree

import (
	"fmt"
	"slices"

	"github.com/debatch/debatch/internal/xmldoc"
)

// content gathers what is inside an XML element: a member for each name, and the order of it all.
type content struct {
	members Object
	// spaces has each member's namespace.
	spaces []xmldoc.Namespace
	// index finds a member, once there are too many to search.
	index map[expandedName]int32

	text     []byte
	children []child
	// scattered says that the elements of some name are not all in a row.
	scattered bool
}

type expandedName struct {
	space xmldoc.Namespace
	local string
}

// child is an element's member, and how much of its parent's text comes before it.
type child struct{ member, textBefore int32 }

// fewMembers is how many may be searched one by one.
const fewMembers = 16

func (c *content) addChild(name xmldoc.Name, value any) {
	i := c.find(name)
	if i < 0 {
		i = int32(len(c.members))
		c.members, c.spaces = append(c.members, Member{name.Local, value}), append(c.spaces, name.Space)
		for n := len(c.index); len(c.members) > fewMembers && n < len(c.members); n++ {
			if c.index == nil {
				c.index = map[expandedName]int32{}
			}
			c.index[expandedName{c.spaces[n], c.members[n].Name}] = int32(n)
		}
	} else {
		c.members[i].Value = append(AsArray(c.members[i].Value), value)
		c.scattered = c.scattered || c.children[len(c.children)-1].member != i
	}
	c.children = append(c.children, child{i, int32(len(c.text))})
}

// find returns the index of a name's member, or -1.
func (c *content) find(name xmldoc.Name) int32 {
	if i, found := c.index[expandedName{name.Space, name.Local}]; found {
		return i
	}
	for i := len(c.index); i < len(c.members); i++ {
		if c.members[i].Name == name.Local && c.spaces[i] == name.Space {
			return int32(i)
		}
	}
	return -1
}

// checkNames refuses one local name in two namespaces. To prefix just those would give an element
// one name in this message and another in the next.
func (c *content) checkNames() error {
	c.index = nil
	if !slices.ContainsFunc(c.spaces, func(space xmldoc.Namespace) bool { return space != c.spaces[0] }) {
		return nil
	}
	if clashes := c.members.ambiguous(); clashes != nil {
		return fmt.Errorf("has a <%s> in each of two namespaces, which would become one: set prefixes: keep", c.members[clashes[0]].Name)
	}
	return nil
}

// ambiguous returns the indexes of the members whose name another has too.
func (o Object) ambiguous() (indexes []int) {
	uses := make(map[string]int32, len(o))
	for _, member := range o {
		uses[member.Name]++
	}
	for i, member := range o {
		if uses[member.Name] > 1 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// object puts the content of an element with children after its attributes. withText says that the text is more than layout.
func (c *content) object(attributes Object, withText bool) Object {
	if !withText {
		c.text = nil
	}
	object := attributes
	textLeads := len(c.text) == 0 || int(c.children[0].textBefore) == len(c.text)
	if textLeads && !c.scattered {
		if len(c.text) > 0 {
			object = append(object, Member{TextName, string(c.text)})
		}
		if object == nil {
			return c.members
		}
		return append(object, c.members...)
	}

	names := make([]any, len(c.members))
	for i, member := range c.members {
		names[i] = member.Name
	}
	var texts, order []any
	taken := 0
	takeText := func(end int) {
		if end = min(end, len(c.text)); end > taken {
			texts, order, taken = append(texts, string(c.text[taken:end])), append(order, TextName), end
		}
	}
	for _, child := range c.children {
		takeText(int(child.textBefore))
		order = append(order, names[child.member])
	}
	takeText(len(c.text))
	if len(texts) == 1 {
		object = append(object, Member{TextName, texts[0]})
	} else if len(texts) > 1 {
		object = append(object, Member{TextName, texts})
	}
	return append(append(object, c.members...), Member{OrderName, order})
}
