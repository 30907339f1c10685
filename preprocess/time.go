package preprocess

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// parseTime reads the ways of writing a time that have only one meaning, taking UTC where no zone is
// given. For anything else, 01/02/2026 included, it returns the zero time.
func parseTime(s string) time.Time {
	if s == "" {
		return time.Time{}
	}
	if t, ok := parseXTime(s); ok {
		return writable(t)
	}
	var layouts []string
	switch {
	case byteAt(s, 4) == '-' || byteAt(s, 4) == '/' && byteAt(s, 7) == '/':
		s = strings.Replace(s, "/", "-", 2)
		layouts = []string{
			time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04",
			"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 Z0700",
			"2006-01-02 15:04:05 UTC", time.DateTime, "2006-01-02 15:04", time.DateOnly,
		}
	case isDigit(s[0]) && !strings.Contains(s, " "):
		return parseEpoch(s)
	default: // the month has its name; the first is X v1.1's in any zone
		layouts = []string{
			time.RubyDate, time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05 GMT",
			"2 Jan 2006 15:04:05", "2 Jan 2006 15:04", "2 Jan 2006", "Jan 2, 2006 15:04:05", "Jan 2, 2006 15:04", "Jan 2, 2006",
		}
	}
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, s, time.UTC); err == nil {
			return writable(t)
		}
	}
	return time.Time{}
}

// parseXTime reads "Tue Jul 18 23:25:04 +0000 2017" as RFC 3339, the one layout that Go reads quickly.
func parseXTime(s string) (time.Time, bool) {
	if len(s) != len(time.RubyDate) || s[3] != ' ' || s[7] != ' ' || s[10] != ' ' || s[19:26] != " +0000 " {
		return time.Time{}, false
	}
	place := strings.Index("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ", s[4:8])
	if place < 0 || !strings.Contains("Mon Tue Wed Thu Fri Sat Sun ", s[:4]) {
		return time.Time{}, false
	}
	t, err := time.Parse(time.RFC3339, s[26:]+"-01--02--03--04--05--06--07--08--09--10--11--12-"[place:place+4]+s[8:10]+"T"+s[11:19]+"Z")
	return t, err == nil
}

// parseEpoch reads seconds, milliseconds, microseconds or nanoseconds since 1970. The unit is the one
// that puts the time between 1973 and 2286, so 20261105 and 20261105093000 are not misread.
func parseEpoch(s string) time.Time {
	count, err := strconv.ParseFloat(s, 64)
	if err != nil || strings.ContainsAny(s, "xX_") {
		return time.Time{}
	}
	for perSecond := 1.0; perSecond <= 1e9; perSecond *= 1000 {
		if seconds := count / perSecond; seconds >= 1e8 && seconds < 1e10 {
			return time.UnixMicro(int64(math.Round(count * (1e6 / perSecond)))).UTC()
		}
	}
	return time.Time{}
}

func parseMicroseconds(s string) time.Time {
	count, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return writable(time.UnixMicro(count))
}

// writable returns t in UTC, or the zero time if RFC 3339 cannot write its year.
func writable(t time.Time) time.Time {
	if t = t.UTC(); t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}
