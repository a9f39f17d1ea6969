//go:build !linux

package app

// A changeQueue watches nothing on this system.
type changeQueue struct{}

func newChangeQueue() *changeQueue     { return nil }
func (*changeQueue) watch(string) bool { return false }
func (*changeQueue) quiet() bool       { return false }
func (*changeQueue) close()            {}
