package emulator

import (
	"cmp"
	"net"
	"net/http"
)

// Port is an emulator's address on loopback, which it can give up and take again. Its owner guards it.
type Port struct {
	Handler http.Handler

	addr     string
	http     *http.Server // nil while closed
	listener net.Listener
}

// Addr returns host:port. It is the same from the first Open on.
func (p *Port) Addr() string { return p.addr }

// Closed reports whether nothing is being served.
func (p *Port) Closed() bool { return p.http == nil }

// Open starts serving, unless it is already.
func (p *Port) Open(t T) {
	t.Helper()
	if p.http != nil {
		return
	}
	l, err := net.Listen("tcp", cmp.Or(p.addr, "127.0.0.1:0"))
	if err != nil {
		t.Fatalf("start the emulator: %v", err)
	}
	if p.addr == "" {
		p.addr = l.Addr().String()
	}
	server := &http.Server{Handler: p.Handler}
	p.http, p.listener = server, l
	go func() { _ = server.Serve(l) }()
}

// Close drops every connection but those that were hijacked.
func (p *Port) Close() {
	if p.http == nil {
		return
	}
	_ = p.http.Close()
	_ = p.listener.Close() // the server misses one that Serve has not yet taken
	p.http = nil
}

// Copies returns calls as they are now.
func Copies(calls []*Call) []Call {
	copies := make([]Call, len(calls))
	for i, c := range calls {
		copies[i] = *c
	}
	return copies
}
