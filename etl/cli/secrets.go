package cli

import (
	"net/url"
	"regexp"
	"strings"
)

// masked stands in for a secret.
const masked = "***"

const secretWords = `passw|passphrase|pwd|token|secret|credential|signature|(api|access|account|private)[-_ ]?key`

var (
	secretName = regexp.MustCompile(`(?i)` + secretWords + `|(^|[-_.])(pass|pw|sas|sig|auth|authorization|bearer|cookie)($|[-_.])|headers?$`)
	urlStart   = regexp.MustCompile(`^\s*[\w+.:-]+://`)
	// unendedUser is an address whose "port" is no number, but the start of a password.
	unendedUser = regexp.MustCompile(`://[^/@\[]*:\d*[^\d/@][^@]*$`)
	// urlUser reaches to the last "@", since people leave passwords unescaped.
	urlUser = regexp.MustCompile(`(?s)(://).*@`)
	// bareUser is the start of a DSN without a scheme, as in "user:pass@tcp(host)/db"
	// or "user/pass@host:1521/db".
	bareUser = regexp.MustCompile(`(?s)^[\w.-]+(:[^\\].*@|/[^/]*@([^/]*:\d|//))`)
	// secretPair is a key=value of a DSN. An unquoted value reaches to the next
	// key, since some drivers allow spaces in it.
	secretPair = regexp.MustCompile(`(?is)((?:` + secretWords + `|\bpass|\bsig)\w*\s*=\s*)` +
		`(?:'(?:[^'\\]|\\.|'')*'|"(?:[^"]|"")*"|\{(?:[^}]|\}\})*\}|.*?)($|[\s;&]+[\w ]+=)`)
	// plainLogin is a user without a password.
	plainLogin = regexp.MustCompile(`^(?:sftp|postgres|postgresql)(://[\w.-]+@)[^@]*$`)
	// openParameter names the parts of a query that say where, and not who.
	openParameter = regexp.MustCompile(`^(endpoint|region|identity|known_hosts|sslmode|host|port|dbname|search_path|plain|storage_class)$`)
)

// redact returns a flag's value without any secret that it may hold.
func redact(name, value string) string {
	if value != "" && secretName.MatchString(name) {
		return masked
	}
	if !urlStart.MatchString(value) {
		value = bareUser.ReplaceAllStringFunc(value, func(user string) string { return masked + user[strings.LastIndex(user, "@"):] })
		return urlUser.ReplaceAllString(redactPairs(value), "$1"+masked+"@")
	}
	address, query, found := strings.Cut(value, "?")
	if before, _, ok := strings.Cut(query, "@"); ok && !strings.Contains(before, "=") { // a "?" in the password
		address, query, found = strings.Cut(urlUser.ReplaceAllString(value, "$1"+masked+"@"), "?")
	} else if ok && unendedUser.MatchString(address) { // or perhaps, so nothing is safe to keep
		return urlStart.FindString(value) + masked
	}
	address = redactPairs(urlUser.ReplaceAllString(address, "$1"+masked+"@"))
	if !found {
		return address
	}
	var kept []string
	for pair := range strings.SplitSeq(query, "&") {
		key, text, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(text); err != nil || !openParameter.MatchString(key) || redact(key, plain) != plain {
			pair = masked
		}
		if pair != masked || len(kept) == 0 || kept[len(kept)-1] != masked {
			kept = append(kept, pair)
		}
	}
	return address + "?" + strings.Join(kept, "&")
}

// redactButLogin is redact for a command that is to be run. It keeps a user's
// name where that is never a token.
func redactButLogin(name, value string) string {
	if m := plainLogin.FindStringSubmatch(value); m != nil {
		return strings.Replace(redact(name, value), "://"+masked+"@", m[1], 1)
	}
	return redact(name, value)
}

func redactPairs(text string) string {
	var done strings.Builder
	for {
		// A match ends with the next key, which may be a secret's too.
		m := secretPair.FindStringSubmatchIndex(text)
		if m == nil {
			return done.String() + text
		}
		done.WriteString(text[:m[3]] + masked)
		text = text[m[len(m)-2]:]
	}
}
