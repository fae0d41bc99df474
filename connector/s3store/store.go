// Package s3store keeps objects in Amazon S3 or a server that speaks its protocol.
//
// Each upload carries a checksum for the service to confirm, and a condition that
// keeps it from replacing another object. Copies between buckets of one service
// stay inside that service.
package s3store

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
)

// The limits of S3, in bytes but for maxParts.
const (
	maxKey      = 1024
	maxPlainKey = 933 // a Snowball's
	minPartSize = 5 << 20
	maxPartSize = 5 << 30
	maxParts    = 10_000
)

// Config describes a [Store]. Only Bucket is required.
type Config struct {
	Bucket string
	// Prefix is the folder in the bucket under which all keys lie.
	Prefix string

	// Endpoint is the URL of a server other than AWS, which is addressed in path
	// style. It, Region, Profile and Credentials default to what the AWS SDK
	// finds in the environment and its files. The last resort for Region is us-east-1.
	Endpoint    string
	Region      string
	Profile     string
	Credentials aws.CredentialsProvider
	// Client, if set, takes the place of the four settings above. The store uses
	// a copy of it with retries switched off.
	Client *s3.Client

	// StorageClass, such as "STANDARD_IA", is given to each object written.
	StorageClass string
	// KMSKeyID, if set, encrypts each object written with that key (SSE-KMS).
	KMSKeyID string

	// Plain suits a device that knows only the oldest calls, such as a Snowball.
	// The store then uses no checksum but Content-MD5, no conditions and no
	// copies. It looks before it writes, so it can overwrite an object that
	// appears in between, and its evidence is [etl.EvidenceSize].
	Plain bool

	// PartSize is the most bytes that one request uploads: 8 MiB by default, and
	// 5 MiB at least. It grows where an object would need over 10,000 parts.
	PartSize int64
	// CopySize is the size above which an object is copied in parts: 5 GiB by
	// default and at most, and 5 MiB at least.
	CopySize int64
}

// A Store is a folder in a bucket. It is an [etl.WritableStore], [etl.Copier],
// [etl.Sweeper] and [etl.Describer].
type Store struct {
	config  Config
	folder  string
	service func() *service
	// hasBucket is set once the bucket is known to exist.
	hasBucket atomic.Bool
	writes    cloudstore.Writes
}

// New returns the store that config describes. The AWS settings are read at its
// first use, and a fault in them is the fatal error of every call.
func New(config Config) *Store {
	s := &Store{config: config, folder: cloudstore.Folder(config.Prefix)}
	s.service = sync.OnceValue(func() *service { return newService(config) })
	return s
}

// Location returns "s3://bucket/prefix", with "?endpoint=URL" for a server other
// than AWS, wherever that endpoint was set.
func (s *Store) Location() string {
	location := strings.TrimSuffix("s3://"+s.config.Bucket+"/"+s.folder, "/")
	if endpoint := s.service().endpoint; endpoint != "" {
		return location + "?endpoint=" + endpoint
	}
	if strings.Contains(location, "?") {
		return location + "?"
	}
	return location
}

// Traits gives the rules for keys. A server other than AWS may keep objects as
// files, so there a key must be a clean path without control characters, and
// cannot also be a folder.
func (s *Store) Traits() etl.Traits {
	return etl.Traits{CheckKey: s.checkKey, HasFolders: s.service().endpoint != ""}
}

func (s *Store) checkKey(key string) error {
	limit := maxKey
	if s.config.Plain {
		limit = maxPlainKey
	}
	switch length := len(s.folder) + len(key); {
	case key == "" || strings.HasSuffix(key, "/"):
		return errors.New(`the key is empty or ends in "/", which marks a folder`)
	case !utf8.ValidString(key):
		return errors.New("the key is not valid UTF-8")
	case length > limit:
		return fmt.Errorf("the key has %d bytes with its prefix, and %d are allowed", length, limit)
	case s.service().endpoint == "":
		return nil
	case strings.ContainsFunc(key, isOutsideXML):
		return errors.New("the key has a control character, which some servers change in their listings")
	}
	if s.folder != "" && cloudstore.CheckSegments(s.folder[:len(s.folder)-1]) != nil {
		return errors.New(`the location's prefix has a segment that is empty, "." or ".."`)
	}
	return cloudstore.CheckSegments(key)
}

func isOutsideXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

// name returns the key in the bucket.
func (s *Store) name(key string) *string { return new(s.folder + key) }

// optional returns nil for the empty text, which the SDK would send.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
