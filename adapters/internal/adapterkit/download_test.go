package adapterkit

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
)

func TestFileOfUndeclaredSizeIsNotReadPastTheLimit(t *testing.T) {
	const limit = 1 << 20
	body := strings.NewReader(strings.Repeat("x", 3*limit))
	_, err := ReadFile("Chat", &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Body: io.NopCloser(body)}, limit)
	if err == nil || err.Error() != "it is larger than the limit of 1 MiB" || body.Len() < 2*limit-1 {
		t.Errorf("got %v, with %d bytes unread", err, body.Len())
	}
}

func TestFileThatIsCutShortIsAnError(t *testing.T) {
	body := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if data, err := ReadFile("Chat", &http.Response{StatusCode: http.StatusOK, ContentLength: 8, Body: io.NopCloser(body)}, 100); err == nil || data != nil {
		t.Errorf("got %q, %v", data, err)
	}
}
