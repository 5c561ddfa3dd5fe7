package xml

import "bytes"

// qualifier is the prefix or namespace that a step was written with. Senders choose their own
// prefixes, so it refuses no element, and only tells apart two of one local name.
type qualifier struct{ prefix, namespace string }

// qualify gives the last step its prefix, or the namespace that BizTalk's spelling has for it.
func (p *path) qualify(prefix string) {
	q := qualifier{prefix: prefix}
	for _, step := range localNameStep.FindAllStringSubmatch(p.text, -1) {
		if quoted := step[2]; step[1] == p.steps[len(p.steps)-1] && quoted != "" {
			q.namespace = quoted[1 : len(quoted)-1]
		}
	}
	if q != (qualifier{}) {
		p.qualifiers = append(p.qualifiers, make([]qualifier, len(p.steps)-len(p.qualifiers))...)
		p.qualifiers[len(p.steps)-1] = q
	}
}

// doubt is 0 if the open elements, which p has reached, fit its qualifiers, and is higher the worse they fit.
func (p *path) doubt(l *lexer) (doubt int) {
	const unknown, other = 1, 2
	for i, q := range p.qualifiers {
		depth := l.depth - len(p.steps) + 1 + i
		prefix, _, prefixed := bytes.Cut(l.name(depth), []byte(":"))
		var differs bool
		switch {
		case q.namespace == "":
			differs = q.prefix != "" && (!prefixed || string(prefix) != q.prefix)
		case prefixed:
			differs = string(l.namespace(prefix)) != q.namespace
		case depth == l.depth && l.defaultDeclaration() != nil:
			differs = string(l.valueOf(l.defaultDeclaration())) != q.namespace
		default:
			doubt += unknown // the lexer does not follow the default namespace
		}
		if differs {
			doubt += other
		}
	}
	return doubt
}
