package sftpstore

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/pkg/sftp"

	"github.com/waybill/waybill/etl"
)

// Config says where a [Store] is and how to log in. With neither Identity nor
// Password, the keys of the ssh-agent at SSH_AUTH_SOCK are used.
type Config struct {
	// Host is the server's name or address, with ":port" unless that is 22.
	Host string
	// User is the account on the server.
	User string
	// Dir is the folder that holds the keys. Unless it starts with "/", it is
	// relative to the folder in which the login starts, for which "~" can stand.
	Dir string

	// Identity is the path of a private key, and Passphrase unlocks it.
	Identity, Passphrase string
	// Password is the account's password.
	Password string
	// KnownHosts is the path of the file that holds the server's host key, which
	// is always checked. The default is ~/.ssh/known_hosts.
	KnownHosts string

	// Connections is the most connections to open; zero means 2. Each carries
	// one session and many files at once. If the server refuses one, the store
	// goes on with those that it has.
	Connections int
	// FoldsNames must be set if the server, as is usual on Windows, takes names
	// that differ in letter case for the same file.
	FoldsNames bool

	// Client, if set, is used in place of a login; Host and User then only name
	// the location. The store cannot reconnect it, and never closes it.
	Client *sftp.Client
}

// Open returns the store at a location such as
//
//	sftp://user@host:2222/srv/export?identity=FILE&known_hosts=FILE
//
// A path that starts with "/~/" is relative to the login's folder. The
// parameters password_env and passphrase_env name environment variables that
// hold those secrets, and connections sets [Config.Connections].
// For another scheme, Open returns [errors.ErrUnsupported].
func Open(location string) (etl.Store, error) {
	if scheme, _, ok := strings.Cut(location, "://"); !ok || !strings.EqualFold(scheme, "sftp") {
		return nil, errors.ErrUnsupported
	}
	cfg, err := parseLocation(location)
	if err != nil {
		return nil, fmt.Errorf("SFTP location: %w", err)
	}
	return New(cfg), nil
}

// parseLocation never quotes the location, in which someone may have put a password.
func parseLocation(location string) (Config, error) {
	u, err := url.Parse(location)
	if err != nil || strings.Contains(location, "#") {
		return Config{}, errors.New("not of the form sftp://user@host:port/dir; write % as %25, # as %23 and ? as %3F")
	}
	if _, set := u.User.Password(); set {
		return Config{}, errors.New("it holds a password; put that in an environment variable, and add ?password_env=NAME")
	}
	if u.Hostname() == "" || u.User.Username() == "" {
		return Config{}, errors.New("it must name a user and a host, as in sftp://user@host/dir")
	}
	cfg := Config{Host: u.Host, User: u.User.Username(), Dir: u.Path}
	if strings.HasPrefix(u.Path+"/", "/~/") {
		cfg.Dir = u.Path[1:]
	}
	// A plus is common in paths and a space is not, so a plus stays a plus.
	query, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, "+", "%2B"))
	if err != nil {
		return Config{}, errors.New("its parameters are not of the form ?name=value&name=value")
	}
	for name := range query {
		switch value := query.Get(name); name {
		case "identity":
			cfg.Identity = value
		case "known_hosts":
			cfg.KnownHosts = value
		case "password_env":
			cfg.Password, err = secret(name, value)
		case "passphrase_env":
			cfg.Passphrase, err = secret(name, value)
		case "connections":
			if cfg.Connections, err = strconv.Atoi(value); err != nil || cfg.Connections < 1 {
				err = errors.New("connections must be a whole number from 1 up")
			}
		default:
			err = fmt.Errorf("unknown parameter %q; there are identity, known_hosts, password_env, passphrase_env and connections", name)
		}
		if err != nil {
			return Config{}, err
		}
	}
	return cfg, nil
}

func secret(parameter, variable string) (string, error) {
	if value := os.Getenv(variable); value != "" {
		return value, nil
	}
	return "", fmt.Errorf("the environment variable that %s names is not set", parameter)
}

// hostPort returns the host in lower case, and the port.
func (c Config) hostPort() (host, port string) {
	u := url.URL{Host: strings.ToLower(c.Host)}
	return u.Hostname(), cmp.Or(u.Port(), "22")
}

func (c Config) address() string { return net.JoinHostPort(c.hostPort()) }

func (c Config) location() string {
	dir := path.Clean(c.Dir)
	if !path.IsAbs(dir) {
		dir = strings.TrimSuffix("/~/"+dir, "/.")
	}
	u := url.URL{Scheme: "sftp", User: url.User(c.User), Host: strings.TrimSuffix(c.address(), ":22"), Path: dir}
	return u.String()
}
