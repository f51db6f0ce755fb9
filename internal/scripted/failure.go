package scripted

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// failure is an error response, or with no status a stream that fails.
type failure struct {
	status   int
	code     string // empty in a stream: it is cut short
	resetsAt time.Time
}

// HTTPError refuses the request with a status and an API error code.
func HTTPError(status int, code string) Reply {
	return Reply{failure: &failure{status: status, code: code}}
}

// StreamError fails the response with an API error code once it has begun.
func StreamError(code string) Reply { return HTTPError(0, code) }

// CutShort ends the stream before the response is complete.
func CutShort() Reply { return StreamError("") }

// Unauthorized is an expired login.
func Unauthorized() Reply { return HTTPError(http.StatusUnauthorized, "invalid_api_key") }

// RateLimited is a passing rate limit.
func RateLimited() Reply { return StreamError("rate_limit_exceeded") }

// UsageLimit is a plan's usage limit, which lasts until resetsAt.
func UsageLimit(resetsAt time.Time) Reply {
	return Reply{failure: &failure{status: http.StatusTooManyRequests, code: "usage_limit_reached", resetsAt: resetsAt}}
}

// NoQuota is an API account without credit.
func NoQuota() Reply { return StreamError("insufficient_quota") }

// ContextFull is a history that is too long for the model.
func ContextFull() Reply { return StreamError("context_length_exceeded") }

// ServerError is an outage.
func ServerError() Reply { return HTTPError(http.StatusInternalServerError, "server_error") }

// Overloaded is a model at capacity.
func Overloaded() Reply { return HTTPError(http.StatusServiceUnavailable, "server_is_overloaded") }

// ModelNotFound is a model that the provider does not serve.
func ModelNotFound() Reply { return HTTPError(http.StatusNotFound, "model_not_found") }

// BadRequest is a request that the provider will never accept.
func BadRequest() Reply { return HTTPError(http.StatusBadRequest, "invalid_request_error") }

func (f *failure) write(w http.ResponseWriter) {
	fields := fmt.Sprintf(`"type":%[1]s,"code":%[1]s,"message":%s`, quote(f.code), quote("scripted failure: "+f.code))
	if f.status == 0 {
		begin(w)
		if f.code != "" {
			event(w, `{"type":"response.failed","response":{"id":"r","error":{`+fields+`}}}`)
		}
		return
	}
	if !f.resetsAt.IsZero() {
		fields += `,"resets_at":` + strconv.FormatInt(f.resetsAt.Unix(), 10)
		setAllowance(w, 100, f.resetsAt)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.status)
	_, _ = io.WriteString(w, `{"error":{`+fields+`}}`)
}

func setAllowance(w http.ResponseWriter, percent int, resetsAt time.Time) {
	w.Header().Set("X-Codex-Primary-Used-Percent", strconv.Itoa(percent))
	w.Header().Set("X-Codex-Primary-Window-Minutes", "300")
	w.Header().Set("X-Codex-Primary-Reset-At", strconv.FormatInt(resetsAt.Unix(), 10))
}
