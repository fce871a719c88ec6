package webtext

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// Meter is told of work before it is done, in units of about 100 ns, and reports whether it may be done.
// After it has refused, a function of this package returns nothing of use, and leaves the error to its caller.
type Meter func(units int) bool

// verbatimTags are the elements in which white space has a meaning.
var verbatimTags = []string{"pre", "textarea", "script", "style"}

// Select returns the text of each element that a CSS selector matches. Given an attribute, it returns that instead,
// and leaves out the elements that lack it.
func Select(source, selector, attribute string, spend Meter) ([]string, error) {
	matcher, err := cascadia.Compile(selector)
	if err != nil {
		return nil, fmt.Errorf("%.80q is no CSS selector: %w", selector, err)
	}
	if !spend(len(source)/4 + 10*strings.Count(source, "<")) {
		return nil, nil
	}
	root, err := html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		return nil, fmt.Errorf("the HTML can't be read: %w", err)
	}
	if !spend(int(min(shapeOf(selector).cost(root, 0, nil), 1e9))) {
		return nil, nil
	}
	var texts []string
	for _, element := range goquery.NewDocumentFromNode(root).FindMatcher(matcher).EachIter() {
		if attribute != "" {
			if text, ok := element.Attr(strings.ToLower(attribute)); ok {
				texts = append(texts, text)
			}
			continue
		}
		inner, err := element.Html()
		if err != nil {
			return nil, fmt.Errorf("the HTML can't be read: %w", err)
		}
		if !spend(4 + len(inner)/4) {
			return nil, nil
		}
		if slices.Contains(verbatimTags, goquery.NodeName(element)) {
			texts = append(texts, strings.TrimSpace(element.Text()))
		} else {
			texts = append(texts, Text(inner))
		}
	}
	return texts, nil
}

// selectorShape has what decides how long a selector takes to match.
type selectorShape struct {
	// searches is the most combinators in one alternative that try every ancestor, or every earlier sibling.
	searches                       int
	searchesSiblings, countsPlaces bool
	// parts is about the number of simple tests.
	parts int
	// steps match what stands between the selector's spaces. It is nil if the selector is not that simple.
	steps []cascadia.Selector
}

var (
	bracketed       = regexp.MustCompile(`\[[^\]]*\]`)
	closeCombinator = regexp.MustCompile(`\s*[>+]\s*`)
	searching       = regexp.MustCompile(`\s*~\s*|\s+|:has|:contains|:matches`)
)

func shapeOf(selector string) selectorShape {
	bare := closeCombinator.ReplaceAllString(bracketed.ReplaceAllString(selector, "[]"), ">")
	shape := selectorShape{
		searchesSiblings: strings.Contains(bare, "~"),
		countsPlaces:     strings.Contains(bare, ":nth-"),
		parts:            1 + len(selector)/64,
	}
	for alternative := range strings.SplitSeq(bare, ",") {
		shape.searches = max(shape.searches, len(searching.FindAllString(strings.TrimSpace(alternative), -1)))
	}
	shape.steps = stepsOf(selector)
	return shape
}

func stepsOf(selector string) []cascadia.Selector {
	const maxSteps = 20
	pieces := strings.Fields(strings.ReplaceAll(closeCombinator.ReplaceAllString(selector, ">"), ",", " "))
	if len(pieces) > maxSteps || strings.ContainsAny(selector, "~") {
		return nil
	}
	var steps []cascadia.Selector
	for _, piece := range pieces {
		// Without its pseudo-classes a piece matches more, and is quick to test.
		simple, pseudo, _ := strings.Cut(piece, ":")
		step, err := cascadia.Compile(cmp.Or(simple, "*"))
		if err != nil || searching.MatchString(":"+pseudo) || strings.Contains(pseudo, ">") {
			return nil
		}
		steps = append(steps, step)
	}
	return steps
}

// choices bounds the ways in which the matcher can pick among the elements that a search goes back over.
// matches counts, for each step, the ancestors that it matches.
func (s selectorShape) choices(reach int, matches []int) float64 {
	anyElements := 1.0
	for i := range min(s.searches, reach/2) {
		anyElements *= float64(reach-i) / float64(i+1)
	}
	if s.steps == nil {
		return anyElements
	}
	matching := float64(reach)
	for _, n := range matches {
		matching *= float64(max(n, 1))
	}
	return min(anyElements, matching)
}

// cost estimates the work of matching the elements below parent, from which a search can go back over reach others.
func (s selectorShape) cost(parent *html.Node, reach int, above []int) float64 {
	matches := make([]int, len(s.steps))
	copy(matches, above)
	for i, step := range s.steps {
		if parent.Type == html.ElementNode && step.Match(parent) {
			matches[i]++
		}
	}
	const choicesPerUnit, siblingsPerUnit = 64, 32
	total, place := 0.0, 0
	for child := range parent.ChildNodes() {
		if child.Type != html.ElementNode {
			continue
		}
		place++
		if s.searchesSiblings {
			reach++
		}
		total += float64(s.parts+len(s.steps)) + s.choices(reach, matches)/choicesPerUnit + s.cost(child, reach+1, matches)
		if s.countsPlaces {
			total += float64(place) / siblingsPerUnit
		}
	}
	return total
}
