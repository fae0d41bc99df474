package testserver

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// Azure is a running emulator of Azure Blob Storage.
type Azure struct {
	Endpoint     string // such as "http://127.0.0.1:4021/account"
	Account, Key string
}

// Azurite starts Azurite, which keeps its blobs in memory.
func Azurite(tb TB) Azure {
	tb.Helper()
	program := Need(tb, "azurite-blob", "npm install --global --ignore-scripts azurite@3.37.0")
	addr, port := reserve(tb)
	a := Azure{Account: randomName(), Key: base64.StdEncoding.EncodeToString([]byte(rand.Text()))}
	a.Endpoint = "http://" + addr + "/" + a.Account
	cmd := exec.Command(program, "--blobHost", "127.0.0.1", "--blobPort", port, "--silent",
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck")
	cmd.Dir = tempDir(tb)
	cmd.Env = append(os.Environ(), "AZURITE_ACCOUNTS="+a.Account+":"+a.Key)
	start(tb, cmd, os.Kill, listening(addr))
	return a
}

// ConnectionString returns the account's connection string.
func (a Azure) ConnectionString() string {
	return fmt.Sprintf("DefaultEndpointsProtocol=http;AccountName=%s;AccountKey=%s;BlobEndpoint=%s", a.Account, a.Key, a.Endpoint)
}

// Client returns a client of one container.
func (a Azure) Client(tb TB, name string) *container.Client {
	tb.Helper()
	client, err := container.NewClientFromConnectionString(a.ConnectionString(), name, nil)
	check(tb, err)
	return client
}

// Container makes an empty container and returns its name.
func (a Azure) Container(tb TB) string {
	tb.Helper()
	name := randomName()
	_, err := a.Client(tb, name).Create(context.Background(), nil)
	check(tb, err)
	return name
}

// Env returns the NAME=value settings that lead to this account.
func (a Azure) Env() []string {
	return []string{"AZURE_STORAGE_CONNECTION_STRING=" + a.ConnectionString()}
}
