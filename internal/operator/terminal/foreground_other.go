//go:build !unix

package terminal

func inForeground() bool { return true }
