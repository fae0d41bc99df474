package names

import (
	"fmt"
	"strings"
)

// Choose sets a setting to the index of the name that text spells, in any letter
// case and with or without hyphens.
func Choose[T ~uint8](setting *T, text string, choices ...string) error {
	for i, choice := range choices {
		if strings.EqualFold(strings.ReplaceAll(text, "-", ""), choice) {
			*setting = T(i)
			return nil
		}
	}
	return fmt.Errorf("%q is not one of %s", text, strings.Join(strings.Fields(strings.Join(choices, " ")), ", "))
}
