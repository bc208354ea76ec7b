package catalog

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"mcp-connect/internal/mcp/wire"
)

// maxNodeCount bounds the memory of one parsed schema or arguments object.
const maxNodeCount = 250_000

// maxExactDigits is the number of decimal digits that a float64 always preserves.
const maxExactDigits = 15

var errTooManyNodes = errors.New("the JSON value exceeds maxNodeCount")

// A node is a parsed JSON value: a part of a schema, or of the arguments. It is immutable.
type node struct {
	raw      wire.Raw
	kind     jsontext.Kind
	parent   *node
	name     string // the property name, if parent is an object
	index    int    // the position in parent.children
	children []*node
	members  map[string]*node
	// isInexact is set if the value contains a number that a float64 may round.
	isInexact bool
}

// parseTree parses data in one pass. The nodes share its memory.
func parseTree(data wire.Raw) (*node, error) {
	parser := treeParser{data: data, decoder: jsontext.NewDecoder(bytes.NewBuffer(data))}
	return parser.parseNode(nil)
}

type treeParser struct {
	data      wire.Raw
	decoder   *jsontext.Decoder
	nodeCount int
}

func (p *treeParser) parseNode(parent *node) (*node, error) {
	p.nodeCount++
	if p.nodeCount > maxNodeCount {
		return nil, errTooManyNodes
	}
	start := p.decoder.InputOffset()
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{kind: token.Kind(), parent: parent}
	if n.kind == '{' || n.kind == '[' {
		if err := p.parseChildren(n); err != nil {
			return nil, err
		}
	}
	n.raw = bytes.TrimLeft(p.data[start:p.decoder.InputOffset()], " \t\r\n,:")
	if n.kind == '0' {
		n.isInexact = len(n.raw) > maxExactDigits || bytes.ContainsAny(n.raw, "eE")
	}
	return n, nil
}

// parseChildren reads up to and including the closing delimiter of parent.
func (p *treeParser) parseChildren(parent *node) error {
	if parent.kind == '{' {
		parent.members = map[string]*node{}
	}
	for p.decoder.PeekKind() != '}' && p.decoder.PeekKind() != ']' {
		var name string
		if parent.kind == '{' {
			token, err := p.decoder.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		child, err := p.parseNode(parent)
		if err != nil {
			return err
		}
		child.name, child.index = name, len(parent.children)
		parent.children = append(parent.children, child)
		parent.isInexact = parent.isInexact || child.isInexact
		if parent.kind == '{' {
			parent.members[name] = child
		}
	}
	_, err := p.decoder.ReadToken()
	return err
}

// getMember returns the named property, or nil. n may be nil.
func (n *node) getMember(name string) *node {
	if n == nil {
		return nil
	}
	return n.members[name]
}

// getChildren returns the items or the property values. n may be nil.
func (n *node) getChildren() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// hasKind is false for a nil n.
func (n *node) hasKind(kind jsontext.Kind) bool { return n != nil && n.kind == kind }

// getText returns the value of a string, and "" for any other node or nil.
func (n *node) getText() string {
	if n == nil {
		return ""
	}
	return wire.DecodeString(n.raw)
}

// getFloat returns the nearest float64 of a number, which is infinite if it is out of range.
func (n *node) getFloat() float64 {
	number, _ := strconv.ParseFloat(string(n.raw), 64)
	return number
}

// findReference returns the descendant that a reference such as #/$defs/line names, or nil.
func (n *node) findReference(reference string) *node {
	address, err := url.Parse(reference)
	if err != nil || reference != "#" && !strings.HasPrefix(reference, "#/") {
		return nil
	}
	for token := range jsontext.Pointer(address.Fragment).Tokens() {
		index, err := strconv.Atoi(token)
		if n.hasKind('[') && err == nil && index >= 0 && index < len(n.children) {
			n = n.children[index]
		} else {
			n = n.getMember(token)
		}
	}
	return n
}

// formatPath returns the location of n, such as lines[2].sku. That of the root is "".
func (n *node) formatPath() string {
	switch {
	case n.parent == nil:
		return ""
	case n.parent.kind == '[':
		return n.parent.formatPath() + "[" + strconv.Itoa(n.index) + "]"
	}
	return strings.TrimPrefix(n.parent.formatPath()+"."+n.name, ".")
}
