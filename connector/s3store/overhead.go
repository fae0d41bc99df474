package s3store

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/auth"
	endpoints "github.com/aws/smithy-go/endpoints"
	"github.com/aws/smithy-go/middleware"
)

// trimOverhead spares each request the work that a client of one bucket, without
// retries or interceptors, has no use for. With small objects, the processor time
// of a request is what bounds a load.
func trimOverhead(o *s3.Options, bucket string) {
	o.APIOptions = append(o.APIOptions, removeIdleSteps)
	if !strings.HasSuffix(bucket, "-s3") { // a directory bucket has an endpoint for its sessions too
		o.EndpointResolverV2 = &oneEndpoint{resolver: o.EndpointResolverV2}
		o.AuthSchemeResolver = &oneAuth{resolver: o.AuthSchemeResolver}
	}
}

// removeIdleSteps ignores a step that an operation, or a later SDK, does not have.
func removeIdleSteps(stack *middleware.Stack) error {
	_, _ = stack.Build.Remove("ClientRequestID")
	_, _ = stack.Build.Remove("AWSChecksum:RequestMetricsTracking")
	_, _ = stack.Finalize.Remove("InterceptBeforeRetryLoop")
	_, _ = stack.Finalize.Remove("Retry")
	_, _ = stack.Finalize.Remove("InterceptAttempt")
	_, _ = stack.Deserialize.Remove("RecordResponseTiming")
	return nil
}

// oneEndpoint runs the SDK's rules for the bucket's address once.
type oneEndpoint struct {
	resolver s3.EndpointResolverV2
	known    atomic.Pointer[endpoints.Endpoint]
}

func (e *oneEndpoint) ResolveEndpoint(ctx context.Context, params s3.EndpointParameters) (endpoints.Endpoint, error) {
	if known := e.known.Load(); known != nil {
		return *known, nil
	}
	endpoint, err := e.resolver.ResolveEndpoint(ctx, params)
	if err == nil {
		e.known.Store(new(endpoint))
	}
	return endpoint, err
}

// oneAuth runs the same rules once for the way to sign.
type oneAuth struct {
	resolver s3.AuthSchemeResolver
	known    atomic.Pointer[[]*auth.Option]
}

func (a *oneAuth) ResolveAuthSchemes(ctx context.Context, params *s3.AuthResolverParameters) ([]*auth.Option, error) {
	known := a.known.Load()
	if known == nil {
		options, err := a.resolver.ResolveAuthSchemes(ctx, params)
		if err != nil {
			return nil, err
		}
		known = &options
		a.known.Store(known)
	}
	options := make([]*auth.Option, len(*known))
	for i, option := range *known { // copies, as the SDK writes to the signer's properties
		options[i] = &auth.Option{SchemeID: option.SchemeID, IdentityProperties: option.IdentityProperties}
		options[i].SignerProperties.SetAll(&option.SignerProperties)
	}
	return options, nil
}
