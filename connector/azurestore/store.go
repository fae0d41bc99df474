// Package azurestore keeps objects as block blobs in Azure Blob Storage.
//
// Each upload carries checksums for the service to confirm, and a condition that
// keeps it from replacing another blob. Copies within Azure stay inside the
// service, and are finished when the call returns.
package azurestore

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
)

// The limits of Azure Blob Storage.
const (
	maxName      = 1024 // UTF-16 code units
	maxSegments  = 254
	maxBlocks    = 50_000
	maxBlockSize = 4000 << 20
	maxCopySize  = 256 << 20
)

// Config describes a [Store]. Set one of ConnectionString, Endpoint and Client.
type Config struct {
	// Container is required, unless Client is set.
	Container string
	// Prefix is the folder in the container under which all keys lie.
	Prefix string

	// ConnectionString names the account, and holds its key or a SAS.
	ConnectionString string
	// Endpoint is the account's URL, such as "https://NAME.blob.core.windows.net".
	// Its query may be a SAS.
	Endpoint string
	// Credential signs in to Endpoint with Microsoft Entra. If there is neither
	// this nor a SAS, it is azidentity's DefaultAzureCredential.
	Credential azcore.TokenCredential
	// Client is the caller's own client of the container. The store switches its
	// retries off. If it uses Entra, set Credential too, or else copies from this
	// store pass through this machine.
	Client *container.Client

	// AccessTier, such as "Cool", is given to each blob written.
	AccessTier string
	// EncryptionScope, if set, encrypts each blob written with that scope's key.
	EncryptionScope string

	// BlockSize is the most bytes that one request uploads: 8 MiB by default. It
	// grows where a blob would need over 50,000 blocks.
	BlockSize int64
	// CopySize is the most bytes that one request copies: 256 MiB by default and
	// at most.
	CopySize int64
}

// A Store is a folder in a container. It is an [etl.WritableStore], [etl.Copier]
// and [etl.Describer].
type Store struct {
	config   Config
	folder   string
	location string
	client   *container.Client
	err      error // why there is no client
	writes   cloudstore.Writes
}

// New returns the store that config describes. A fault in config is the fatal
// error of every call.
func New(config Config) *Store {
	s := &Store{config: config, folder: cloudstore.Folder(config.Prefix)}
	s.location = strings.TrimSuffix("azblob://"+config.Container+"/"+s.folder, "/")
	if err := s.connect(); err != nil {
		s.err = etl.Fatal(fmt.Errorf("settings of Azure storage: %w", err))
	}
	return s
}

// Location returns the URL of the folder without any SAS, such as
// "https://NAME.blob.core.windows.net/container/prefix".
func (s *Store) Location() string { return s.location }

// Traits gives the rules for keys, which refuse what Azure would store under
// another name.
func (s *Store) Traits() etl.Traits { return etl.Traits{CheckKey: s.checkKey} }

func (s *Store) checkKey(key string) error {
	name := s.folder + key
	switch {
	case !utf8.ValidString(name):
		return errors.New("the key is not valid UTF-8")
	case len(name) > maxName && len(utf16.Encode([]rune(name))) > maxName:
		return fmt.Errorf("the key has over %d characters with its prefix", maxName)
	case strings.Count(name, "/") >= maxSegments:
		return fmt.Errorf("the key has over %d segments with its prefix", maxSegments)
	case strings.ContainsFunc(name, isForbidden):
		return errors.New("the key has a control character or a code point that Azure does not allow")
	case strings.Contains(name, `\`):
		return errors.New("the key has a backslash, which Azure turns into a slash")
	}
	if err := cloudstore.CheckSegments(name); err != nil {
		return err
	}
	if strings.Contains(name+"/", "./") {
		return errors.New("the key has a segment that ends in a dot, which Azure drops")
	}
	return nil
}

func isForbidden(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Noncharacter_Code_Point, r) || r == '\uE000'
}

// optional returns nil for the empty text, which the SDK would send.
func optional[T ~string](text T) *T {
	if text == "" {
		return nil
	}
	return &text
}

// value returns the zero value for what a reply lacks.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
