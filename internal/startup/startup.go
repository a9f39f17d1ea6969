// Package startup has the garbage collector run seldom in the first second of a process. That second is spent in
// package initialisers and in compiling the bundle, and a hook lives no longer. The package imports little, so that
// it is initialised before the large ones.
package startup

import (
	"runtime/debug"
	"time"
)

var usual = debug.SetGCPercent(800)

func init() { time.AfterFunc(time.Second, End) }

// End returns to the usual pace early, for a command whose memory matters more than its start.
func End() { debug.SetGCPercent(usual) }
