package tabular

import (
	"fmt"
	"regexp"
	"strings"
)

var exponentForm = regexp.MustCompile(`^[0-9]([.,][0-9]+)?[Ee]\+[0-9]{2,3}$`)

// ID returns the identity that a field's text stands for, and an error if a
// spreadsheet has rounded it.
func ID(field, text string) (string, error) {
	id := trim(text)
	if strings.Contains(id, "+") && exponentForm.MatchString(id) {
		return id, fmt.Errorf("%s: %q is an ID that a spreadsheet has rounded, and its digits are lost; export the file again with this column as text", field, id)
	}
	return id, nil
}
