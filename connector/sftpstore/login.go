package sftpstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/waybill/waybill/etl"
)

// login makes one SSH connection over tcp. What another attempt would not cure
// is fatal, since servers lock out those who keep trying.
func (c Config) login(ctx context.Context, tcp net.Conn, hosts *hostKeys, methods []ssh.AuthMethod) (*ssh.Client, error) {
	var keyErr error
	identified := false
	conn, channels, requests, err := ssh.NewClientConn(tcp, c.address(), &ssh.ClientConfig{
		User: c.User,
		Auth: methods,
		// Left alone, the server may offer a kind of key that the file lacks.
		HostKeyAlgorithms: hosts.db.HostKeyAlgorithms(c.address()),
		HostKeyCallback: func(address string, remote net.Addr, key ssh.PublicKey) error {
			keyErr = hosts.check(address, remote, key)
			identified = true
			return keyErr
		},
	})
	if err == nil {
		return ssh.NewClient(conn, channels, requests), nil
	}
	_, broken := errors.AsType[net.Error](err)
	mismatch, mismatched := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case keyErr != nil:
		return nil, etl.Fatal(keyErr)
	case mismatched:
		return nil, etl.Fatal(fmt.Errorf("cannot agree with %s on a %s algorithm: it offers %s, and this program or %s has none of them",
			c.address(), mismatch.What, strings.Join(mismatch.RequestedAlgorithms, ", "), hosts.file))
	case !identified || broken || ctx.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, etl.Transient(fmt.Errorf("%s did not finish the SSH handshake", c.address()))
	}
	return nil, etl.Fatal(fmt.Errorf("%s refused the login of %q; check the user, and the identity file, password or ssh-agent: %w",
		c.address(), c.User, err))
}

// credentials returns the ways to log in, which work until ctx ends.
func (c Config) credentials(ctx context.Context) ([]ssh.AuthMethod, error) {
	var methods []ssh.AuthMethod
	if c.Identity != "" {
		signer, err := c.signer()
		if err != nil {
			return nil, fmt.Errorf("identity file %s: %w", c.Identity, err)
		}
		methods = append(methods, ssh.PublicKeys(signer))
	}
	if c.Password != "" {
		methods = append(methods, passwordMethods(c.Password)...)
	}
	if len(methods) > 0 {
		return methods, nil
	}
	socket, err := new(net.Dialer).DialContext(ctx, "unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return nil, fmt.Errorf("nothing to log in to %s with: add ?identity=FILE or ?password_env=NAME to the location, or start ssh-agent", c.address())
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	return []ssh.AuthMethod{ssh.PublicKeysCallback(agent.NewClient(socket).Signers)}, nil
}

func (c Config) signer() (ssh.Signer, error) {
	file, err := expandHome(c.Identity)
	if err != nil {
		return nil, err
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		// Not wrapped: a missing key must not pass for a missing object.
		return nil, errors.New(err.Error())
	}
	signer, err := ssh.ParsePrivateKey(pem)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); !locked {
		return signer, err
	}
	if c.Passphrase == "" {
		return nil, errors.New("it has a passphrase; add passphrase_env=NAME to the location, or use ssh-agent in its place")
	}
	return ssh.ParsePrivateKeyWithPassphrase(pem, []byte(c.Passphrase))
}

// passwordMethods offer the password once, in whichever way the server asks for it.
func passwordMethods(password string) []ssh.AuthMethod {
	offered := false
	offer := func() (string, error) {
		if offered {
			return "", errors.New("the password was not accepted")
		}
		offered = true
		return password, nil
	}
	return []ssh.AuthMethod{
		ssh.PasswordCallback(offer),
		ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) (answers []string, err error) {
			answers = make([]string, len(questions))
			for i := 0; i < len(answers) && err == nil; i++ {
				answers[i], err = offer()
			}
			return answers, err
		}),
	}
}

// hostKeys is a known_hosts file.
type hostKeys struct {
	file string
	db   *knownhosts.HostKeyDB
}

// readHostKeys takes a missing file for one that knows no host.
func readHostKeys(file string) (*hostKeys, error) {
	file, err := expandHome(file)
	if err != nil {
		return nil, err
	}
	db, err := knownhosts.NewDB(file)
	if errors.Is(err, fs.ErrNotExist) {
		db, err = knownhosts.NewDB()
	}
	if err != nil {
		return nil, fmt.Errorf("read the known hosts in %s: %w", file, err)
	}
	return &hostKeys{file, db}, nil
}

func (h *hostKeys) check(address string, remote net.Addr, key ssh.PublicKey) error {
	err := h.db.HostKeyCallback()(address, remote, key)
	host, port, _ := net.SplitHostPort(address)
	switch {
	case err == nil:
		return nil
	case knownhosts.IsHostUnknown(err):
		return fmt.Errorf("%s is not a known host; have its administrator confirm that its key is %s, then run: ssh-keyscan -p %s -t %s %s >> %q",
			address, ssh.FingerprintSHA256(key), port, key.Type(), host, h.file)
	case knownhosts.IsHostKeyChanged(err):
		return fmt.Errorf("%s shows the host key %s, which is not the one on record, so it may be another machine; "+
			"if its administrator confirms the new key, run: ssh-keygen -R %q -f %q",
			address, ssh.FingerprintSHA256(key), knownhosts.Normalize(address), h.file)
	}
	return fmt.Errorf("check the host key of %s against %s: %w", address, h.file, err)
}

// expandHome expands a leading "~/", which no shell does inside a URL.
func expandHome(file string) (string, error) {
	rest, ok := strings.CutPrefix(file, "~/")
	if !ok {
		return file, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}
