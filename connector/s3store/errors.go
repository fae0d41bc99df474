package s3store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/cloudstore"
	"github.com/waybill/waybill/internal/httpx"
	"github.com/waybill/waybill/internal/redact"
)

var errNoListing = errors.New("the reply is not a listing that can be continued; check the endpoint, or set Plain for a device such as a Snowball")

// fail words and classifies the SDK's error for an action on key.
func (s *Store) fail(ctx context.Context, action, key string, err error) error {
	return cloudstore.Failure(ctx, s, action, key, err, explain)
}

// A reply is the part of an HTTP response that explains an error.
type reply struct {
	StatusCode int // 0 if there was no response
	Header     http.Header
	toGet      bool
}

func replyOf(err error) reply {
	if e, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && e.Response != nil && e.Response.Response != nil {
		r := e.Response
		return reply{r.StatusCode, r.Header, r.Request != nil && r.Request.Method == http.MethodGet}
	}
	return reply{}
}

// explain goes by the error code first, as one can arrive under any status,
// even 200. It drops the SDK's text, which holds request IDs.
func explain(err error) error {
	if e, ok := errors.AsType[credentialsError](err); ok {
		return etl.Fatal(fmt.Errorf("no usable AWS credentials; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY: %w", redact.Error(e.error)))
	}
	if e, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return cloudstore.Unreachable(e.Err)
	}
	reply := replyOf(err)
	api, ok := errors.AsType[smithy.APIError](err)
	switch {
	case reply.StatusCode == 0:
		return redact.Error(err)
	case !ok && reply.StatusCode < http.StatusMultipleChoices:
		return etl.Transient(errors.New("the reply is cut short or is not S3's"))
	case !ok:
		return httpx.Classify(fmt.Errorf("HTTP status %d", reply.StatusCode), reply.StatusCode, reply.Header)
	}
	code := api.ErrorCode()
	because := func(text string) error { return fmt.Errorf("%s (%s)", text, code) }
	switch code {
	case "InvalidAccessKeyId", "XAdminUserNotFound", "SignatureDoesNotMatch", "InvalidToken", "InvalidTokenId", "ExpiredToken", "TokenRefreshRequired":
		return etl.Fatal(because("the credentials are wrong or have expired"))
	case "AllAccessDisabled", "AccountProblem", "NotSignedUp":
		return etl.Fatal(because("the account is disabled"))
	case "RequestTimeTooSkewed":
		return etl.Fatal(because("this machine's clock is too far from the server's"))
	case "NoSuchBucket", "InvalidBucketName":
		return etl.Fatal(because("the bucket does not exist; check its name or make it"))
	case "PermanentRedirect", "TemporaryRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException":
		region := cmp.Or(reply.Header.Get("X-Amz-Bucket-Region"), "the bucket's")
		return etl.Fatal(because("the region is wrong; set it to " + region))
	case "InvalidStorageClass", "KMS.NotFoundException", "KMS.DisabledException":
		if !reply.toGet { // the key of one source object concerns only its record
			return etl.Fatal(because("the storage class or the KMS key cannot be used"))
		}
	case "AccessDenied":
		return httpx.Meaning(because("the credentials lack the permission"), fs.ErrPermission)
	case "NoSuchKey":
		return fs.ErrNotExist
	case "NoSuchUpload":
		return cloudstore.ErrPartsLost
	case "PreconditionFailed":
		return fs.ErrExist
	case "InvalidObjectState":
		return because(cloudstore.Archived)
	case "NotImplemented":
		return because("the server lacks a feature; for a device such as a Snowball, set Plain")
	case "SlowDown", "Throttling", "ThrottlingException", "KMS.ThrottlingException":
		return etl.Throttled(because("the server is busy"), httpx.RetryAfter(reply.Header))
	case "BadDigest", "XAmzContentChecksumMismatch", "XAmzContentSHA256Mismatch", "IncompleteBody":
		return etl.Transient(because("the bytes were damaged on the way"))
	case "ConditionalRequestConflict", "OperationAborted":
		return etl.Transient(because("another write to the key was under way"))
	case "InternalError", "RequestTimeout", "ServiceUnavailable":
		if reply.StatusCode != http.StatusServiceUnavailable {
			return etl.Transient(because("the server failed"))
		}
	}
	err = because(redact.Text(cmp.Or(api.ErrorMessage(), http.StatusText(reply.StatusCode))))
	if reply.StatusCode == http.StatusNotFound && code != "NotFound" {
		return err // what is missing is not the object
	}
	return httpx.Classify(err, reply.StatusCode, reply.Header)
}
