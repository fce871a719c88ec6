package format

import (
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// spellings lists what a config may call a native field. Messages and exports use the first.
func spellings(native string) []string {
	if native == "workflow" {
		return []string{"workflow_id", "workflowId", native}
	}
	return slices.Compact([]string{snakeCase(native), native})
}

func snakeCase(name string) string {
	var snake strings.Builder
	for _, r := range name {
		if 'A' <= r && r <= 'Z' {
			snake.WriteByte('_')
		}
		snake.WriteString(strings.ToLower(string(r)))
	}
	return snake.String()
}

// lookUp finds a native field in a config, whichever way it is spelt.
func lookUp(config source, native string, check field.Checker) source {
	names := spellings(native)
	found := config.get(names[0])
	for _, name := range names[1:] {
		if other := config.get(name); other.present && found.present {
			check.Errorf(other.at, "says the same as %s; remove one", found.at[len(found.at)-1])
		} else if other.present {
			found = other
		}
	}
	return found
}

// readConfig copies a config's members under their native names.
func readConfig(block target, config source, fields []field.Field, check field.Checker) {
	var names, known []string
	for _, f := range fields {
		names, known = append(names, spellings(f.Name)[0]), append(known, spellings(f.Name)...)
		if member := lookUp(config, f.Name, check); f.Kind == field.Object && len(member.keys()) > 0 {
			readConfig(block.child(f.Name, member), member, f.Fields, check)
		} else {
			block.expect(f.Name, member)
		}
	}
	for _, key := range config.keys() {
		if slices.Contains(known, key) {
			continue
		}
		hint := problem.Suggest(key, names)
		check.Errorf(config.at.Key(key), "unknown field %q%s", value.Shorten(key, 80), hint)
		// It stands in for the field that was meant, so that this isn't missed as well.
		if nearest, ok := hint.Nearest(); ok {
			if meant := fields[slices.Index(names, nearest)]; meant.Kind != field.Object && !block.object().Has(meant.Name) {
				block.set(meant.Name, config.get(key))
			}
		}
	}
}

func writeConfig(block *value.Object) *value.Object {
	config := value.NewObject()
	for name, v := range block.All() {
		config.Set(spellings(name)[0], v)
	}
	return config
}

const slack = "slack"

var slackFields = []field.Field{
	{Name: "channel", Required: true, Help: "Name the channel."},
	{Name: "message", Required: true, Help: "Give the message."},
	{Name: "api_credential"}, {Name: "apiCredential"},
}

func readSlack(block target, config source, check field.Checker) {
	config = config.checked(slackFields, check)
	block.set("provider", config.as(slack))
	block.set("action", config.as("send-message"))
	block.set("apiCredential", lookUp(config, "apiCredential", check).or(config.as(slack)))
	block.setIn("with", "channel", config.get("channel"))
	block.setIn("with", "message", config.get("message"))
}
