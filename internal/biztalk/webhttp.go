package biztalk

import "strings"

// Operation is a request that a WCF-WebHttp port can make.
type Operation struct {
	Method string
	// URL follows the port's address, and may have {variables}.
	URL string
}

// Operations reads the HTTP method and URL mapping of a WCF-WebHttp port.
func (t Transport) Operations() (operations []Operation, err error) {
	mapping := t.Settings.Get("HttpMethodAndUrl")
	if !strings.HasPrefix(mapping, "<") {
		return []Operation{{Method: mapping}}, nil
	}
	root, err := parseXML(mapping)
	for _, n := range root.All("Operation") {
		operations = append(operations, Operation{Method: n.Attr("Method"), URL: n.Attr("Url")})
	}
	return operations, err
}

// Variable returns the property that gives a variable of an Operation's URL its value.
func (t Transport) Variable(name string) (property, namespace string) {
	root, _ := parseXML(t.Settings.Get("VariablePropertyMapping")) // with no mapping there is no property
	for _, n := range root.All("Variable") {
		if strings.EqualFold(n.Attr("Name"), name) {
			return n.Attr("PropertyName"), n.Attr("PropertyNamespace")
		}
	}
	return "", ""
}

// HasBehaviors reports whether a WCF port has endpoint behaviors, which may do anything.
func (t Transport) HasBehaviors() bool {
	root, _ := parseXML(t.Settings.Get("EndpointBehaviorConfiguration")) // an empty one has none
	return root != nil && len(root.Children) > 0
}
