package azurestore_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/waybill/waybill/connector/azurestore"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore/calls"
)

// mock returns the settings of a store whose requests go to handle.
func mock(t *testing.T, handle http.HandlerFunc) azurestore.Config {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return azurestore.Config{Endpoint: server.URL + "/account?sig=hunter2", Container: "dam", BlockSize: blockSize}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.Header().Set("X-Ms-Error-Code", code)
	w.WriteHeader(status)
}

func TestARefusalIsClassedByItsCodeAndTriedOnce(t *testing.T) {
	is := func(target error) func(error) bool { return func(err error) bool { return errors.Is(err, target) } }
	failsRecord := func(err error) bool {
		return err != nil && !etl.IsFatal(err) && !etl.IsTransient(err) && !errors.Is(err, fs.ErrNotExist)
	}
	for _, c := range []struct {
		status int
		code   string
		right  func(error) bool
	}{
		{503, "ServerBusy", etl.IsTransient},
		{500, "OperationTimedOut", etl.IsTransient},
		{400, "Md5Mismatch", etl.IsTransient},
		{0, "a dropped connection", etl.IsTransient},
		{403, "AuthenticationFailed", etl.IsFatal},
		{403, "AuthorizationPermissionMismatch", failsRecord},
		{404, "BlobNotFound", is(fs.ErrNotExist)},
		{404, "", failsRecord},
	} {
		var requests atomic.Int32
		config := mock(t, func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1); c.status == 0 {
				panic(http.ErrAbortHandler)
			}
			refuse(w, c.status, c.code)
		})
		own, err := container.NewClientWithNoCredential(config.Endpoint, nil)
		must(t, err)
		for _, config := range []azurestore.Config{config, {Client: own}} {
			_, _, err := azurestore.New(config).Open(t.Context(), "a", 0)
			if n := requests.Swap(0); !c.right(err) || n != 1 || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%d %s: after %d requests, got %v", c.status, c.code, n, err)
			}
		}
	}
}

func TestAListingThatFailsOnPageTwoIsRetriedOrAnError(t *testing.T) {
	const page = "<EnumerationResults><Blobs><Blob><Name>%s</Name></Blob></Blobs><NextMarker>%s</NextMarker></EnumerationResults>"
	for _, status := range []int{http.StatusInternalServerError, http.StatusOK} {
		for _, failures := range []int32{1, 100} {
			var tries atomic.Int32
			got, err := calls.List(calls.Quick(t), azurestore.New(mock(t, func(w http.ResponseWriter, r *http.Request) {
				switch {
				case !r.URL.Query().Has("marker"):
					fmt.Fprintf(w, page, "a", "next")
				case tries.Add(1) <= failures:
					w.WriteHeader(status)
				default:
					fmt.Fprintf(w, page, "b", "")
				}
			})))
			if whole := err == nil && len(got) == 2; failures == 1 && !whole || failures > 1 && err == nil {
				t.Errorf("an empty %d, %d times: listed %v, %v", status, failures, got, err)
			}
		}
	}
}

func TestAnUnfinishedCopyIsNeitherDoneNorReadable(t *testing.T) {
	s := azurestore.New(mock(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Ms-Copy-Status", "pending")
		if r.Method == http.MethodPut {
			w.WriteHeader(http.StatusAccepted)
		}
	}))
	_, copyErr := s.Copy(calls.Quick(t), "b", s, etl.Content{Key: "a", Version: "v"}, etl.PutOptions{})
	_, _, openErr := s.Open(t.Context(), "b", 0)
	if object, _ := s.Stat(t.Context(), "b"); copyErr == nil || openErr == nil || !strings.Contains(object.Problem, "pending") {
		t.Errorf("Copy: %v, Open: %v, Stat: %+v", copyErr, openErr, object)
	}
}

func TestAChecksumThatIsNotReturnedIsNoEvidence(t *testing.T) {
	config := mock(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		isBlock := r.URL.Query().Get("comp") == "block"
		switch {
		case r.Method == http.MethodHead:
			refuse(w, http.StatusNotFound, "BlobNotFound")
		case r.Header.Get("X-Ms-Encryption-Scope") != "dam" || !isBlock && r.Header.Get("X-Ms-Access-Tier") != "Cool":
			refuse(w, http.StatusBadRequest, "SettingsAreMissing")
		default:
			w.WriteHeader(http.StatusCreated)
		}
	})
	config.AccessTier, config.EncryptionScope = "Cool", "dam"
	for _, size := range []int{1, blockSize + 1} {
		if _, evidence, err := calls.Put(t.Context(), azurestore.New(config), "a", calls.Noise(size)); err != nil || evidence != etl.EvidenceSize {
			t.Errorf("%d bytes: got the evidence %q, %v; want size", size, evidence, err)
		}
	}
}

type fakeEntra struct{ err error }

func (f fakeEntra) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "t0ken", ExpiresOn: time.Now().Add(time.Hour)}, f.err
}

func TestEntraSignsTheRequestAndTheSourceOfACopy(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer t0ken" || r.Header.Get("X-Ms-Copy-Source-Authorization") != "Bearer t0ken" {
			refuse(w, http.StatusForbidden, "AuthenticationFailed")
			return
		}
		w.Header().Set("X-Ms-Copy-Status", "success")
		w.WriteHeader(http.StatusAccepted)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	options := new(container.ClientOptions)
	options.Transport = server.Client()
	client, err := container.NewClient(server.URL+"/account/dam", fakeEntra{}, options)
	must(t, err)
	s := azurestore.New(azurestore.Config{Client: client, Credential: fakeEntra{}})
	_, err = s.Copy(t.Context(), "b", s, etl.Content{Key: "a", Version: "v"}, etl.PutOptions{})
	must(t, err)

	mustBeFatal(t, azurestore.New(azurestore.Config{Endpoint: server.URL, Container: "dam", Credential: fakeEntra{errors.New("expired")}}), "cannot sign in")
	mustBeFatal(t, azurestore.New(azurestore.Config{Endpoint: server.URL, Container: "dam", Credential: fakeEntra{}}), "certificate")
}
