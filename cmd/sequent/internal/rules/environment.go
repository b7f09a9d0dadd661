package rules

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// reference is $${, which stands for ${, or ${NAME}, or ${NAME:-default}, or a mistake.
var reference = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)(:-[^}]*)?\})?`)

// Expand puts the environment's values into an option's.
func Expand(value string) (expanded string, err error) {
	expanded = reference.ReplaceAllStringFunc(value, func(written string) string {
		parts := reference.FindStringSubmatch(written)
		switch name, fallback := parts[1], parts[2]; {
		case written == "$${":
			return "${"
		case name == "":
			err = errors.New("write a variable of the environment as ${NAME} or ${NAME:-default}, and the text ${ as $${")
		case os.Getenv(name) != "":
			return os.Getenv(name)
		case fallback != "":
			return fallback[len(":-"):]
		default:
			err = fmt.Errorf("the environment has no value for %s", name)
		}
		return ""
	})
	return expanded, err
}

// Variables returns each that a value names, as ${NAME}.
func Variables(value string) (variables []string) {
	for _, parts := range reference.FindAllStringSubmatch(value, -1) {
		if parts[1] != "" {
			variables = append(variables, "${"+parts[1]+"}")
		}
	}
	return variables
}

// Escape returns what Expand turns into a value.
func Escape(value string) string { return strings.ReplaceAll(value, "${", "$${") }
