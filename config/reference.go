package config

import (
	"fmt"
	"strings"
)

// Reference returns every setting as Markdown tables, one for each section.
func Reference() string {
	var out strings.Builder
	var c Config
	title := ""
	for _, s := range c.settings() {
		if s.title != title {
			title = s.title
			fmt.Fprintf(&out, "\n## %s\n\n| Setting | Default | Meaning |\n|---|---|---|\n", title)
		}
		name, help, value := s.name, s.help, s.tag.Get("default")
		if s.secret() {
			name = s.env()
		}
		if choices := s.choices(); choices != nil {
			help = "`" + strings.Join(choices, "`, `") + "`: " + help
		}
		if value != "" {
			value = "`" + value + "`"
		}
		fmt.Fprintf(&out, "| `%s` | %s | %s |\n", name, value, strings.ReplaceAll(help, "|", `\|`))
	}
	return out.String()
}
