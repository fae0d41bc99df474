package azurestore

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/waybill/waybill/etl"
)

// accountHost matches an account's host, and gives the account and its cloud.
var accountHost = regexp.MustCompile(`^([a-z0-9-]+)(?:\.z\d+)?\.blob\.(core\.windows\.net|storage\.azure\.net|core\.usgovcloudapi\.net|core\.chinacloudapi\.cn)$`)

// Open returns the store at a location of one of two forms:
//
//	https://ACCOUNT.blob.core.windows.net/container/prefix?SAS
//	azblob://container/prefix
//
// The first is a URL, so its prefix is percent-decoded, and the SAS is optional.
// The second takes its prefix as written, and its account from
// AZURE_STORAGE_CONNECTION_STRING or else AZURE_STORAGE_ACCOUNT.
//
// Without a SAS in the location, the credentials are the first that belong to
// the account of: the connection string, AZURE_STORAGE_KEY and
// AZURE_STORAGE_SAS_TOKEN. Failing those, the store signs in with Entra.
//
// Any other location gives [errors.ErrUnsupported].
func Open(location string) (etl.Store, error) {
	var config Config
	if scheme, rest, _ := strings.Cut(location, "://"); strings.EqualFold(scheme, "azblob") && scheme != location {
		if strings.Contains(rest, "?") {
			return nil, errors.New("an azblob:// location takes no query; put a SAS in AZURE_STORAGE_SAS_TOKEN, or use the container's https URL")
		}
		config.Container, config.Prefix, _ = strings.Cut(rest, "/")
		if config.ConnectionString = os.Getenv("AZURE_STORAGE_CONNECTION_STRING"); config.ConnectionString == "" {
			account := os.Getenv("AZURE_STORAGE_ACCOUNT")
			host := account + ".blob.core.windows.net"
			if !accountHost.MatchString(host) {
				return nil, errors.New("an azblob:// location needs AZURE_STORAGE_CONNECTION_STRING, or an account's name in AZURE_STORAGE_ACCOUNT")
			}
			config.setAccount(account, host)
		}
	} else if err := config.setURL(location); err != nil {
		return nil, err
	}
	s := New(config)
	if s.err != nil {
		return nil, s.err
	}
	return s, nil
}

func (c *Config) setURL(location string) error {
	u, err := url.Parse(location)
	if err != nil || u.Scheme != "https" {
		return errors.ErrUnsupported
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), ":443")
	match := accountHost.FindStringSubmatch(host)
	if match == nil {
		return errors.ErrUnsupported
	}
	if u.Fragment != "" {
		return errors.New(`write a "#" in the prefix of an Azure URL as %23`)
	}
	c.Container, c.Prefix, _ = strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	if hasSAS(location) {
		c.Endpoint = "https://" + host + "?" + u.RawQuery
		return nil
	}
	c.ConnectionString = os.Getenv("AZURE_STORAGE_CONNECTION_STRING")
	if !strings.HasPrefix(New(*c).location, "https://"+host+"/") {
		c.ConnectionString = ""
		c.setAccount(match[1], host)
	}
	return nil
}

// setAccount uses a secret from the environment only for the account that the
// environment names.
func (c *Config) setAccount(account, host string) {
	c.Endpoint = "https://" + host
	if os.Getenv("AZURE_STORAGE_ACCOUNT") != account {
		return
	}
	if key := os.Getenv("AZURE_STORAGE_KEY"); key != "" {
		c.ConnectionString = fmt.Sprintf("AccountName=%s;AccountKey=%s;BlobEndpoint=%s", account, key, c.Endpoint)
	} else if sas := os.Getenv("AZURE_STORAGE_SAS_TOKEN"); sas != "" {
		c.Endpoint += "?" + strings.TrimPrefix(sas, "?")
	}
}

// cloud names the service that holds the store: one of Azure's clouds, or else a host.
func (s *Store) cloud() string {
	_, rest, _ := strings.Cut(s.location, "://")
	host, _, _ := strings.Cut(rest, "/")
	if match := accountHost.FindStringSubmatch(host); match != nil {
		return match[2]
	}
	return host
}
