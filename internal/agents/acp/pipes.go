package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"
)

// stdinWriter is the agent's stdin. It tells when the agent has been given a prompt,
// which the library's call does only at the end of the turn.
type stdinWriter struct {
	io.WriteCloser
	prompted chan struct{}
	// broken is set once the agent takes no more.
	broken atomic.Bool
}

func (in *stdinWriter) Write(line []byte) (int, error) {
	n, err := in.WriteCloser.Write(line)
	if err != nil {
		in.broken.Store(true)
	} else if bytes.Contains(line, []byte(`"method":"session/prompt"`)) {
		in.prompted <- struct{}{}
	}
	return n, err
}

const endMethod = "_gateway/end"

// updateDrainer holds back the end of the agent's stdout until all before it has been
// handled, since the library says that a connection is done while updates are still
// queued. It handles them in order, so a notification of our own marks their end.
type updateDrainer struct {
	sdk.Client
	handled chan struct{}
	once    sync.Once
}

var _ sdk.ExtensionMethodHandler = (*updateDrainer)(nil)

func (l *updateDrainer) after(stdout io.Reader) io.Reader {
	return io.MultiReader(stdout, strings.NewReader("\n"+`{"jsonrpc":"2.0","method":"`+endMethod+`"}`+"\n"), l)
}

// HandleExtensionMethod implements sdk.ExtensionMethodHandler.
func (l *updateDrainer) HandleExtensionMethod(_ context.Context, method string, _ json.RawMessage) (any, error) {
	if method == endMethod {
		l.once.Do(func() { close(l.handled) })
	}
	return nil, sdk.NewMethodNotFound(method)
}

func (l *updateDrainer) Read([]byte) (int, error) {
	within(gatewayTimeout, l.handled)
	return 0, io.EOF
}
