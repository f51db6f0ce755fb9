package forge

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// failure is one try that went wrong.
type failure struct {
	status  int // 0 if no answer came
	header  http.Header
	message string
}

// readFailure gives nil for a success. GraphQL reports its failures with the status 200, and
// they get the status that REST would have used.
func readFailure(response *http.Response, body []byte) *failure {
	var answer struct {
		Message     json.RawMessage // GitLab's may be a list or an object
		Error       string
		Description string `json:"error_description"`
		Errors      []struct{ Type, Message string }
	}
	_ = json.Unmarshal(body, &answer) // a proxy's error page is not JSON, and the status is enough
	status := response.StatusCode
	if status < http.StatusBadRequest {
		if len(answer.Errors) == 0 {
			return nil
		}
		status = cmp.Or(map[string]int{
			"RATE_LIMITED": http.StatusTooManyRequests, "RATE_LIMIT": http.StatusTooManyRequests, "NOT_FOUND": http.StatusNotFound,
			"FORBIDDEN": http.StatusForbidden, "INSUFFICIENT_SCOPES": http.StatusForbidden,
		}[answer.Errors[0].Type], http.StatusUnprocessableEntity)
	}
	message := string(answer.Message)
	_ = json.Unmarshal(answer.Message, &message) // anything but a string is shown as JSON
	message = cmp.Or(message, answer.Description, answer.Error, http.StatusText(status))
	for _, e := range answer.Errors {
		message += "; " + e.Message
	}
	return &failure{status: status, header: response.Header, message: message}
}

func (f *failure) isRateLimit() bool {
	if f.status == http.StatusTooManyRequests {
		return true
	}
	// GitHub also uses 403, for both its primary and its secondary limits.
	return f.status == http.StatusForbidden && (f.header.Get("Retry-After") != "" || f.header.Get("X-RateLimit-Remaining") == "0") ||
		!f.isTemporary() && strings.Contains(strings.ToLower(f.message), "secondary rate limit")
}

func (f *failure) isTemporary() bool {
	return f.status == 0 || f.status == http.StatusRequestTimeout || f.status >= http.StatusInternalServerError
}

func (f *failure) reason(host string) string {
	if f.isRateLimit() {
		return host + " limits requests"
	}
	return host + " is not available"
}

// retryDelay tells whether to try again, and after how long.
func (f *failure) retryDelay(request *http.Request, try int) (time.Duration, bool) {
	if f.isRateLimit() {
		// GitHub asks for a minute at first if it names no time, and for longer each time after.
		return cmp.Or(f.requestedDelay(), time.Minute<<try), true
	}
	// A POST that failed in this way may have taken effect, and would then post twice.
	repeatable := request.Method != http.MethodPost || isQuery(request)
	return cmp.Or(f.requestedDelay(), time.Second<<try), repeatable && f.isTemporary()
}

// requestedDelay is how long the server said to wait, or 0. A point in time is compared with the
// server's own clock, since this machine's may differ.
func (f *failure) requestedDelay() time.Duration {
	now, err := http.ParseTime(f.header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	after := f.header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(after, 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Second)
	}
	if at, err := http.ParseTime(after); err == nil {
		return max(at.Sub(now), time.Second)
	}
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} { // GitHub's, and GitLab's
		reset, err := strconv.ParseInt(f.header.Get(prefix+"Reset"), 10, 64)
		if err == nil && f.header.Get(prefix+"Remaining") == "0" {
			return max(time.Unix(reset+1, 0).Sub(now), time.Second)
		}
	}
	return 0
}
