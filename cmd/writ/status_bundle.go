package main

import (
	"context"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/operator/explain"
	"github.com/writ-engine/writ/internal/scaffold"
)

// A bundleStatus is the bundle that a process would act on. If the source is faulty, that is the last one in force.
type bundleStatus struct {
	Type     string `json:"type"`
	Source   string `json:"source"`
	Digest   string `json:"digest,omitempty"`
	Revision string `json:"revision,omitempty"`
	Signed   bool   `json:"signed"`
	Fault    string `json:"fault,omitempty"`

	Failures []app.Fault `json:"failures,omitempty"` // it loads, and fails when it is evaluated
	Outdated []string    `json:"outdated,omitempty"` // the fixes of the default rules that it lacks
}

// currentBundle returns the source's fault as its error, and may have a bundle all the same.
func currentBundle(ctx context.Context, o opened) (*policy.Bundle, bundleStatus, error) {
	o.ReadOnly = true
	s := bundleStatus{Type: "bundle", Source: o.BundleName()}
	bundle, fault := o.LoadBundle(ctx, o.ledger)
	if fault == nil {
		s.Digest, s.Revision, s.Signed = bundle.Digest(), bundle.Release().Revision, o.BundleKey != ""
		s.Failures = (&app.Live{Project: o.Project, Ledger: o.ledger}).PolicyFailure(ctx, bundle)
		s.Outdated = scaffold.Outdated(bundle.Files())
		return bundle, s, nil
	}
	s.Fault = fault.Error()
	if last, _ := o.ledger.Loads(ctx, 1); len(last) > 0 { // the fault says more than a second error would
		s.Digest, s.Revision, s.Signed = last[0].Digest, last[0].Revision, last[0].Signed
		bundle, _ = explain.RecordedBundle(ctx, o.ledger, s.Digest)
	}
	return bundle, s, fault
}

func (s bundleStatus) Line() string {
	return bundleLine(ledger.Load{Digest: s.Digest, Revision: s.Revision, Signed: s.Signed})
}

func (bundleStatus) Refused() string { return app.BundleRefused }
