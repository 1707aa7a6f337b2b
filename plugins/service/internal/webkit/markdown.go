package webkit

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"github.com/reef/reef/proto/markdown"
)

const (
	maxMarkdownKB = 8 << 10
	// maxText is the longest text that is parsed, in bytes. A longer one is shown as it was written.
	maxText = 1 << 20
	// maxNesting is the depth of the tree. What lies deeper loses its styles.
	maxNesting = 2 * markdown.MaxDepth
)

// element is a node of the tree. Without a tag it is a piece of text.
type element struct {
	Tag      string    `json:"tag,omitempty"`
	Text     string    `json:"text,omitempty"`
	Children []element `json:"children,omitempty"`

	Href     string `json:"href,omitempty"`
	Language string `json:"language,omitempty"`
	Align    string `json:"align,omitempty"`
	Start    int    `json:"start,omitempty"`
	Task     string `json:"task,omitempty"`
}

// document is a parsed text.
type document struct {
	Blocks []element `json:"blocks"`
	// Open is the source of the last block. While a reply streams, only that has to be parsed again.
	Open string `json:"open"`
}

// ServeMarkdown answers a JSON list of texts with a list of documents.
func ServeMarkdown(w http.ResponseWriter, r *http.Request) {
	var texts []string
	if err := json.NewDecoder(r.Body).Decode(&texts); err != nil {
		http.Error(w, "send a JSON list of texts: "+err.Error(), http.StatusBadRequest)
		return
	}
	documents := make([]document, 0, len(texts))
	for _, text := range texts {
		if r.Context().Err() != nil {
			return
		}
		documents = append(documents, read(text))
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(documents) // It fails only if the client has left.
}

func read(text string) document {
	if len(text) > maxText {
		return document{Blocks: []element{{Tag: "p", Text: text}}, Open: text}
	}
	tree := builder{source: []byte(text)}
	root := parse(tree.source)
	parsed := document{Blocks: tree.children(root), Open: text}
	if last := root.LastChild(); last != nil && last.Pos() > 0 {
		parsed.Open = text[strings.LastIndexByte(text[:min(last.Pos(), len(text))], '\n')+1:]
	}
	return parsed
}

type builder struct {
	source []byte
	depth  int
}

func (b builder) children(parent ast.Node) []element {
	if b.depth++; b.depth > maxNesting {
		return []element{{Text: b.flatten(parent)}}
	}
	elements := []element{}
	var run strings.Builder // The parser cuts text at each mark that it tried.
	endRun := func() {
		if run.Len() > 0 {
			elements = append(elements, element{Text: run.String()})
			run.Reset()
		}
	}
	for node := range parent.Children() {
		if text, ok := node.(*ast.Text); ok {
			run.WriteString(b.text(text))
			continue
		}
		endRun()
		elements = append(elements, b.element(node))
	}
	endRun()
	return elements
}

func (b builder) text(node *ast.Text) string {
	if node.SoftLineBreak() || node.HardLineBreak() {
		return node.Value.Value(b.source) + "\n"
	}
	return node.Value.Value(b.source)
}

func (b builder) flatten(parent ast.Node) string {
	var all strings.Builder
	_ = ast.Walk(parent, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if text, ok := node.(*ast.Text); ok && entering {
			all.WriteString(b.text(text))
		} else if entering && !node.HasChildren() {
			all.WriteString(b.element(node).Text)
		}
		return ast.WalkContinue, nil
	})
	return all.String()
}

func (b builder) element(node ast.Node) element {
	e := element{Tag: tagOf(node)}
	if node.HasChildren() {
		e.Children = b.children(node)
	}
	switch node := node.(type) {
	case *ast.CodeBlock:
		e.Text, e.Language = strings.TrimSuffix(node.Value.Str(b.source), "\n"), node.Info.Str(b.source)
	case *ast.CodeSpan:
		e.Text = node.Value.Value(b.source)
	case *ast.List:
		e.Start = node.Start
	case *ast.ListItem:
		status, _ := extension.TaskStatusOf(node)
		e.Task = string(status)
	case *gfm.TableCell:
		e.Align = node.Alignment.String()
	case *ast.AutoLink:
		e.Text = node.Label.Value(b.source)
		return link(e, node.Destination.Value(b.source))
	case *ast.Link:
		return link(e, node.Destination.Value(b.source))
	case *ast.Image: // Fetching it would tell its server whatever the model put in the address.
		return link(e, node.Destination.Value(b.source))
	}
	return e
}

// link leads only to a page or a new mail. Any other address is shown beside its label.
func link(e element, address string) element {
	if e.Text == "" && len(e.Children) == 0 {
		e.Text = address
	}
	if u, err := url.Parse(address); err == nil && ((u.Scheme == "http" || u.Scheme == "https") && u.Host != "" || u.Scheme == "mailto") {
		e.Tag, e.Href = "a", address
	} else if e.Text != address && address != "" {
		e.Children = append(e.Children, element{Text: " (" + address + ")"})
	}
	return e
}

func tagOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Paragraph:
		return "p"
	case *ast.Heading:
		return "h" + strconv.Itoa(node.Level)
	case *ast.ThematicBreak:
		return "hr"
	case *ast.CodeBlock:
		return "pre"
	case *ast.Blockquote:
		return "blockquote"
	case *ast.List:
		if node.IsOrdered() {
			return "ol"
		}
		return "ul"
	case *ast.ListItem:
		return "li"
	case *ast.CodeSpan:
		return "code"
	case *ast.Emphasis:
		return "em"
	case *ast.Strong:
		return "strong"
	case *gfm.Strikethrough:
		return "del"
	case *gfm.Table:
		return "table"
	case *gfm.TableHeader:
		return "thead"
	case *gfm.TableBody:
		return "tbody"
	case *gfm.TableRow:
		return "tr"
	case *gfm.TableCell:
		if node.Parent().Kind() == gfm.KindTableHeader {
			return "th"
		}
		return "td"
	default:
		return "span"
	}
}
