package journal

import "time"

// A Stopwatch follows a run's events, and tells its active time at each. So the time between two readings leaves
// out the time in which the run was stopped, or its machine suspended. The zero value is before the first event.
type Stopwatch struct {
	// told is the latest moment whose active time is recorded. For the events after it, the time of day has to do.
	told Sign
	// reading is the latest.
	reading Sign
}

// Read takes in the next event. At the start of a launch, it returns where the launch before has ended.
func (s *Stopwatch) Read(event *Event) Sign {
	s.ReadSign(event.LastSign)
	switch {
	case event.Kind == RunLaunched:
		s.told = Sign{event.At, max(s.reading.Active, event.Active)}
	case event.Active > 0, event.Kind == RunCreated:
		s.told = Sign{event.At, event.Active}
		s.reading = s.told
	case event.Kind == RunSettled:
		// An owner tells the active time when it ends. So this is from another process, at any time later.
	default:
		s.reading = Sign{event.At, s.told.Active + max(0, event.At.Sub(s.told.At))}
	}
	return s.reading
}

// ReadSign takes in a sign of life from the launch of the latest event. It may be nil, or older than that event.
func (s *Stopwatch) ReadSign(sign *Sign) Sign {
	if sign != nil && sign.Active > s.reading.Active {
		s.told, s.reading = *sign, *sign
	}
	return s.reading
}

// Active returns the active time at the latest reading.
func (s *Stopwatch) Active() time.Duration { return s.reading.Active }
