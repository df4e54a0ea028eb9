// Package parse reads the values that people type, in a flag or in an agent file.
// Each error says what to type instead.
package parse

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
)

// Count reads a whole number above zero.
func Count(s string) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n <= 0 {
		return 0, errors.New("give a whole number above zero")
	}
	return n, nil
}

// Dollars reads an amount above zero, with or without a dollar sign.
func Dollars(s string) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimPrefix(s, "$"), 64)
	if err != nil || n <= 0 || math.IsInf(n, 0) || math.IsNaN(n) {
		return 0, errors.New("give dollars above zero, such as 0.50")
	}
	return n, nil
}

// Duration reads a time above zero, such as 90s.
func Duration(s string) (time.Duration, error) {
	d, err := time.ParseDuration(s)
	if err != nil || d <= 0 {
		return 0, errors.New("give a time above zero with its unit, such as 90s or 10m")
	}
	return d, nil
}

// Age reads a number of days, such as 30d, or a [Duration].
func Age(s string) (time.Duration, error) {
	age, err := Duration(s)
	if count, inDays := strings.CutSuffix(s, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		age = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || age == 0 {
		return 0, errors.New("give an age such as 30d or 12h")
	}
	return age, nil
}

// Date reads a day, which stands for its start in the local zone, or an [Age].
func Date(s string) (time.Time, error) {
	if day, err := time.ParseInLocation(time.DateOnly, s, time.Local); err == nil {
		return day, nil
	}
	// An age in minutes is refused, since the user more likely means months.
	if age, err := Age(s); err == nil && !strings.HasSuffix(s, "m") {
		return time.Now().Add(-age), nil
	}
	return time.Time{}, errors.New("give a day such as 2026-04-01, or an age such as 30d")
}

// OneOf reads one of the choices, in any letter case.
func OneOf[T ~string](s string, choices ...T) (T, error) {
	var names []string
	for _, choice := range choices {
		if strings.EqualFold(s, string(choice)) {
			return choice, nil
		}
		names = append(names, string(choice))
	}
	return "", fmt.Errorf("use one of %s", strings.Join(names, ", "))
}

// Efforts returns the levels of effort, lowest first.
func Efforts() []shirabe.Effort {
	return []shirabe.Effort{shirabe.EffortLow, shirabe.EffortMedium, shirabe.EffortHigh, shirabe.EffortXHigh, shirabe.EffortMax}
}
