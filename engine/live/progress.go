package live

import "context"

type reportKey struct{}

// WithProgress makes Put and Rebuild report the event time that they have come to. report must not call the Manager.
func WithProgress(ctx context.Context, report func(time int64)) context.Context {
	return context.WithValue(ctx, reportKey{}, report)
}

func reporterOf(ctx context.Context) func(time int64) {
	if report, ok := ctx.Value(reportKey{}).(func(int64)); ok {
		return report
	}
	return func(int64) {}
}
