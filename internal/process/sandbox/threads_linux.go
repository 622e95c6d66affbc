package sandbox

import "runtime"

// idleThreads hands work to a lasting thread that has none.
var idleThreads = make(chan func())

// onLastingThread calls start on a thread that lives as long as this process.
//
// Linux sends the signal of a parent's death when the thread that started the child ends. Any of Go's ordinary
// threads may later be taken to confine a process, and then ends. There are as many lasting threads as there
// have been starts at one time.
func onLastingThread(start func() error) error {
	done := make(chan error, 1)
	work := func() { done <- start() }
	select {
	case idleThreads <- work:
	default:
		go func() {
			runtime.LockOSThread()
			work()
			for next := range idleThreads {
				next()
			}
		}()
	}
	return <-done
}
