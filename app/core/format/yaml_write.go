package format

import (
	"regexp"

	"go.yaml.in/yaml/v4"

	"millrace/app/core/value"
)

// YAML writes a value so that it reads back the same.
func YAML(v any) (string, error) {
	data, err := yaml.Dump(yamlNode(v), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return string(data), err
}

var (
	plainText = regexp.MustCompile(`^[\pL_][\pL\d_ ./()=<>+-]*[\pL\d_.)]$|^\pL$`)
	blockText = regexp.MustCompile(`^[\pL\d{#][\pL\pN\pP\pS ]*(?:\n[\pL\pN\pP\pS ]*)+$`)
	// Other tools may still read YAML 1.1.
	oldBoolean = regexp.MustCompile(`(?i)^(?:y|yes|n|no|on|off)$`)
)

// yamlNode quotes any text that isn't plainly safe bare or as a block.
func yamlNode(v any) *yaml.Node {
	switch v := v.(type) {
	case string:
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v, Style: yaml.DoubleQuotedStyle}
		if plainText.MatchString(v) && plain(v) == any(v) && !oldBoolean.MatchString(v) {
			node.Style = 0
		} else if blockText.MatchString(v) {
			node.Style = yaml.LiteralStyle
		}
		return node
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
