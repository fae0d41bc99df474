package azurestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
	"github.com/waybill/waybill/internal/httpx"
	"github.com/waybill/waybill/internal/redact"
)

// fail words and classifies the SDK's error for an action on key.
func (s *Store) fail(ctx context.Context, action, key string, err error) error {
	return cloudstore.Failure(ctx, s, action, key, err, explain)
}

// explain drops the SDK's text, which holds request IDs and signatures.
func explain(err error) error {
	_, refused := errors.AsType[*azidentity.AuthenticationFailedError](err)
	if _, marked := errors.AsType[credentialError](err); marked || refused {
		return etl.Fatal(fmt.Errorf("cannot sign in with Entra; run \"az login\", or give a SAS or a connection string: %w", redact.Error(err)))
	}
	reply, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return cloudstore.Unreachable(err)
	}
	code := cmp.Or(reply.ErrorCode, fmt.Sprint("HTTP status ", reply.StatusCode))
	because := func(text string) error { return fmt.Errorf("%s (%s)", text, code) }
	switch code {
	case "AuthenticationFailed", "InvalidAuthenticationInfo", "NoAuthenticationInformation", "KeyBasedAuthenticationNotPermitted":
		return etl.Fatal(because("the credentials are wrong or have expired"))
	case "AuthorizationFailure", "AuthorizationSourceIPMismatch", "AuthorizationProtocolMismatch", "AuthorizationServiceMismatch":
		return etl.Fatal(because("the account refuses these credentials or this machine's network"))
	case "AccountIsDisabled":
		return etl.Fatal(because("the account is disabled"))
	case "ContainerNotFound", "ContainerBeingDeleted":
		return etl.Fatal(because("the container does not exist; check its name or make it"))
	case "ResourceNotFound": // the answer to a caller without credentials, whatever exists
		return etl.Fatal(because("the account or container is not found, or needs credentials"))
	case "AuthorizationPermissionMismatch", "AuthorizationResourceTypeMismatch", "InsufficientAccountPermissions":
		return httpx.Meaning(because("the credentials lack the permission"), fs.ErrPermission)
	case "BlobNotFound":
		return fs.ErrNotExist
	case "BlobAlreadyExists", "ConditionNotMet", "TargetConditionNotMet", "UnauthorizedBlobOverwrite":
		return fs.ErrExist
	case "InvalidBlockList":
		return cloudstore.ErrPartsLost
	case "BlobArchived", "BlobBeingRehydrated":
		return because(cloudstore.Archived)
	case "Md5Mismatch", "Crc64Mismatch":
		return etl.Transient(because("the bytes were damaged on the way"))
	}
	if reply.StatusCode == http.StatusNotFound {
		return because("something other than the blob is not found")
	}
	var header http.Header
	if reply.RawResponse != nil {
		header = reply.RawResponse.Header
	}
	return httpx.Classify(because(http.StatusText(reply.StatusCode)), reply.StatusCode, header)
}
