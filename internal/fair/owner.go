// Package fair shares a limited number of places between owners, such as the tenants
// of a server, so that none can keep the others waiting by asking for more.
package fair

import "context"

type ownerKey struct{}

// WithOwner returns a context whose work is counted against owner.
func WithOwner(ctx context.Context, owner string) context.Context {
	return context.WithValue(ctx, ownerKey{}, owner)
}

// Owner returns what [WithOwner] was given. All other work, such as that of a
// command, has the one owner "".
func Owner(ctx context.Context) string {
	owner, _ := ctx.Value(ownerKey{}).(string)
	return owner
}
