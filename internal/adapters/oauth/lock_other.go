//go:build !unix || aix || solaris

package oauth

// lockFolder has no lock to take here, so a login that is saved between another process's look at the file and its
// write is lost.
func lockFolder(string) (unlock func()) { return func() {} }
