// Package filekey holds what stores over file systems share: which keys can be
// paths, and how the temporary file of an unfinished write is named.
package filekey

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// maxName is the length, in bytes, of the longest name of a file or folder.
const maxName = 255

// CheckPath returns why key is not the plain path of a file below a folder.
// No file has such a key, so a store need not look for it.
func CheckPath(key string) error {
	if key == "" {
		return errors.New("the key is empty")
	}
	if strings.Contains(key, "\x00") {
		return errors.New("a file name cannot hold a NUL character")
	}
	for name := range strings.SplitSeq(key, "/") {
		switch name {
		case "":
			return errors.New("a path cannot start or end with a slash, or hold two in a row")
		case ".", "..":
			return fmt.Errorf("a file or folder cannot be named %q", name)
		}
	}
	return nil
}

// Check returns why a Unix file system cannot be given a file under key.
func Check(key string) error {
	if err := CheckPath(key); err != nil {
		return err
	}
	for name := range strings.SplitSeq(key, "/") {
		if len(name) > maxName {
			return fmt.Errorf("a name of %d bytes is too long for a file system, which takes %d", len(name), maxName)
		}
		if IsTemp(name) {
			return fmt.Errorf("the name %q is of the form kept for unfinished writes", name)
		}
	}
	return nil
}

var windowsDevice = regexp.MustCompile(`(?i)^(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[1-9¹²³]) *(\.|$)`)

// CheckWindows is [Check] with the further rules of Windows.
func CheckWindows(key string) error {
	if err := Check(key); err != nil {
		return err
	}
	if i := strings.IndexFunc(key, func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>:"\|?*`, r) }); i >= 0 {
		return fmt.Errorf("on Windows, a name cannot hold %q", key[i])
	}
	for name := range strings.SplitSeq(key, "/") {
		if strings.HasSuffix(name, ".") || strings.HasSuffix(name, " ") {
			return fmt.Errorf("on Windows, a name cannot end in a dot or a space, as %q does", name)
		}
		if windowsDevice.MatchString(name) {
			return fmt.Errorf("on Windows, %q is the name of a device", name)
		}
	}
	return nil
}
