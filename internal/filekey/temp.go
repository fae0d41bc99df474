package filekey

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
)

// A temporary name is the prefix, a digest of the final name, a random number
// and the suffix. It is as long for one key as for any other.
const (
	tempPrefix = ".waybill-"
	tempSuffix = ".tmp"
	stemLen    = len(tempPrefix) + 16
	tempLen    = stemLen + 16 + len(tempSuffix)
)

// Temp returns a new name, without a folder, for a file that will become key.
// The file belongs in the same folder as key.
func Temp(key string) string {
	return fmt.Sprintf("%s%016x%s", stem(key), rand.Uint64(), tempSuffix)
}

// IsTemp reports whether name is one that [Temp] returns. Listings leave it out.
func IsTemp(name string) bool {
	return len(name) == tempLen && strings.HasPrefix(name, tempPrefix) && strings.HasSuffix(name, tempSuffix) &&
		strings.Trim(name[len(tempPrefix):tempLen-len(tempSuffix)], "0123456789abcdef") == ""
}

func stem(key string) string {
	sum := sha256.Sum256([]byte(path.Base(key)))
	return fmt.Sprintf("%s%x", tempPrefix, sum[:8])
}

// Temps recognises the temporary files of some keys in one folder.
type Temps map[string]bool

// Has reports whether name is a temporary file of one of the keys.
func (t Temps) Has(name string) bool { return IsTemp(name) && t[name[:stemLen]] }

// TempsByFolder tells a sweep which folders to read, and what to remove there.
// The top folder is ".". Keys that fail [CheckPath] have no temporary files.
func TempsByFolder(keys []string) map[string]Temps {
	folders := make(map[string]Temps)
	for _, key := range keys {
		if CheckPath(key) != nil {
			continue
		}
		folder := path.Dir(key)
		if folders[folder] == nil {
			folders[folder] = make(Temps)
		}
		folders[folder][stem(key)] = true
	}
	return folders
}
