package format

import (
	"regexp"

	"go.yaml.in/yaml/v4"

	"millrace/app/core/value"
)

// YAML writes a value so that it reads back the same. It folds no line, because that could split a placeholder.
func YAML(v any) (string, error) {
	data, err := yaml.Dump(yamlNode(v), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return string(data), err
}

func yamlNode(v any) *yaml.Node {
	switch v := v.(type) {
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v, Style: textStyle(v)}
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v {
			node.Content = append(node.Content, yamlNode(item))
		}
		return node
	case *value.Object:
		node := &yaml.Node{Kind: yaml.MappingNode}
		if v.Len() == 2 && v.Float("x") != 0 && v.Has("y") { // A position is not worth three lines.
			node.Style = yaml.FlowStyle
		}
		for key, member := range v.All() {
			node.Content = append(node.Content, yamlNode(key), yamlNode(member))
		}
		return node
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(value.Encode(v))}
	}
}

var (
	safeUnquoted = regexp.MustCompile(`^[\pL_][\pL\d_ ./()=<>+-]*[\pL\d_.)]$|^\pL$`)
	safeInBlock  = regexp.MustCompile(`^[\pL\d{#][\pL\pN\pP\pS ]*(?:\n[\pL\pN\pP\pS ]*)+$`)
	// yaml11Boolean matches the words that are booleans to tools which still read YAML 1.1.
	yaml11Boolean = regexp.MustCompile(`(?i)^(?:y|yes|n|no|on|off)$`)
)

// textStyle quotes any text that isn't certain to read back the same without quotes, or as a block.
func textStyle(text string) yaml.Style {
	const unquoted yaml.Style = 0
	switch {
	case safeUnquoted.MatchString(text) && resolveUnquoted(text) == text && !yaml11Boolean.MatchString(text):
		return unquoted
	case safeInBlock.MatchString(text):
		return yaml.LiteralStyle
	default:
		return yaml.DoubleQuotedStyle
	}
}
