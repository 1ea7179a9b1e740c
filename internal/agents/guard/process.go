package guard

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxMessage bounds one message of a server.
	maxMessage = 64 << 20
	// exitTimeout is how long a server gets to exit after its input has closed, and again after SIGTERM.
	exitTimeout = time.Second
)

// process is a connection to a stdio server. Unlike the SDK's, it outlasts
// a line that is no message, which many servers print and most clients skip.
type process struct {
	cmd    *exec.Cmd
	lines  *bufio.Scanner
	stderr io.Writer

	writing sync.Mutex
	stdin   io.WriteCloser
	close   func() error
}

// startProcess starts a server that ends with ctx.
func startProcess(ctx context.Context, o *Options) (sdk.Connection, error) {
	cmd := exec.Command(o.Command[0], o.Command[1:]...) //nolint:gosec // the user's own server
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append([]string{}, o.Env...), o.Stderr, exitTimeout
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, lines: bufio.NewScanner(stdout), stderr: o.Stderr, stdin: stdin}
	p.lines.Buffer(nil, maxMessage)
	p.close = sync.OnceValue(p.end)
	context.AfterFunc(ctx, func() { _ = p.close() })
	return p, nil
}

func (p *process) end() error {
	_ = p.stdin.Close()
	terminate := time.AfterFunc(exitTimeout, func() { _ = p.cmd.Process.Signal(syscall.SIGTERM) })
	defer terminate.Stop()
	kill := time.AfterFunc(2*exitTimeout, func() { _ = p.cmd.Process.Kill() })
	defer kill.Stop()
	return p.cmd.Wait()
}

func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		message, err := jsonrpc.DecodeMessage([]byte(p.lines.Text())) // a copy, since the scanner reuses its bytes
		if err == nil {
			return message, nil
		}
		fmt.Fprintln(p.stderr, p.lines.Text())
	}
	if err := p.lines.Err(); err != nil {
		return nil, err
	}
	if err := p.close(); err != nil {
		return nil, err
	}
	return nil, errors.New("it has exited")
}

func (p *process) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	n, err := p.stdin.Write(append(line, '\n'))
	if err != nil && n == 0 {
		return fmt.Errorf("%w: %w", errNotSent, err)
	}
	return err
}

func (p *process) Close() error { return p.close() }

func (p *process) SessionID() string { return "" }
