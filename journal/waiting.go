package journal

// RunsThatWaited returns the ids of the runs, in every workspace, that have ever raised a question or waited for a
// quota or the network, oldest first. Only those can be waiting now.
func (j *Journal) RunsThatWaited() ([]string, error) {
	return j.ids("runs WHERE summary ->> 'questions' > 0 OR summary ->> 'waits' > 0 ORDER BY number")
}
